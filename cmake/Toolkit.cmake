# Finds nvcc and the CUDA headers. Sets ASYNCFILL_NVCC, ASYNCFILL_CUDA_ROOT and
# ASYNCFILL_CUDA_INCLUDE, and defines asyncfill_cuda_headers. nvcc is run through custom commands:
# CMake's CUDA language does not accept the layout of NVIDIA's compiler packages.
find_program(ASYNCFILL_NVCC nvcc
             HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
             PATHS /usr/local/cuda ${PROJECT_SOURCE_DIR}/build/cuda/nvidia/cu13
             PATH_SUFFIXES bin NO_CMAKE_FIND_ROOT_PATH)
if(NOT ASYNCFILL_NVCC)
  message(FATAL_ERROR "nvcc not found: set CUDAToolkit_ROOT, or run tools/test, which fetches it")
endif()
get_filename_component(ASYNCFILL_CUDA_ROOT ${ASYNCFILL_NVCC} DIRECTORY)
get_filename_component(ASYNCFILL_CUDA_ROOT ${ASYNCFILL_CUDA_ROOT} DIRECTORY)
# nvcc knows best where its headers are; a search alone may find another toolkit's.
execute_process(COMMAND ${ASYNCFILL_NVCC} --dryrun -E -x cu /dev/null ERROR_VARIABLE nvcc_steps)
string(REGEX MATCH "INCLUDES=\"-I([^\"]+)" nvcc_steps "${nvcc_steps}")
find_path(ASYNCFILL_CUDA_INCLUDE cuda.h HINTS ${CMAKE_MATCH_1} ${ASYNCFILL_CUDA_ROOT}/include
          REQUIRED NO_CMAKE_FIND_ROOT_PATH)

add_library(asyncfill_cuda_headers INTERFACE)
target_include_directories(asyncfill_cuda_headers SYSTEM INTERFACE ${ASYNCFILL_CUDA_INCLUDE})

# NVIDIA's wheels keep the runtime in lib, where their nvcc does not look.
find_path(ASYNCFILL_CUDA_LIBRARIES libcudart_static.a
          HINTS ${ASYNCFILL_CUDA_ROOT} ${ASYNCFILL_CUDA_INCLUDE}/..
          PATH_SUFFIXES lib64 lib lib/${CMAKE_LIBRARY_ARCHITECTURE} NO_CMAKE_FIND_ROOT_PATH)

option(ASYNCFILL_CUDA_PROGRAMS "Build the tests and examples that nvcc compiles" ON)

# A program built as its users would build it: by nvcc, with its defaults and -g -O2. `name` is the
# target and the file. It is left out of a cross build, which has no runtime to link.
#
#   asyncfill_add_cuda_program(name SOURCES file... [DIRECTORY folder (default: bin)]
#                              [OPTIONS flag...] [LINK flag-or-file...] [DEPENDS target-or-file...])
#
# OPTIONS go to the compiler and the linker alike, such as -cudart=shared.
function(asyncfill_add_cuda_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" DIRECTORY "SOURCES;OPTIONS;LINK;DEPENDS")
  if(CMAKE_CROSSCOMPILING)
    return()
  endif()
  if(NOT arg_DIRECTORY)
    set(arg_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endif()
  set(scratch ${CMAKE_CURRENT_BINARY_DIR}/${name}.objects)
  file(MAKE_DIRECTORY ${scratch} ${arg_DIRECTORY})
  set(nvcc ${ASYNCFILL_NVCC} -g -O2 -Wno-deprecated-gpu-targets ${arg_OPTIONS})
  set(objects)
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source ${source} ABSOLUTE)
    get_filename_component(stem ${source} NAME)
    set(object ${scratch}/${stem}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
                       COMMAND ${nvcc} -MMD -MF ${object}.d -c ${source} -o ${object}
                       COMMENT "Compiling ${stem} for ${name}" VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  add_custom_command(OUTPUT ${arg_DIRECTORY}/${name} DEPENDS ${objects} ${arg_DEPENDS}
                     COMMAND ${nvcc} ${objects} -L${ASYNCFILL_CUDA_LIBRARIES} ${arg_LINK}
                             -o ${arg_DIRECTORY}/${name}
                     COMMENT "Linking ${name}" VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${arg_DIRECTORY}/${name})
  if(NOT ASYNCFILL_CUDA_PROGRAMS)
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()
