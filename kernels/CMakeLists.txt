set(ASYNCFILL_ARCHITECTURES "" CACHE STRING
    "GPU architectures to embed, such as 80;90. Empty: the first of each family that nvcc knows")

execute_process(COMMAND ${ASYNCFILL_NVCC} --list-gpu-code OUTPUT_VARIABLE listing
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9]+" known "${listing}")
list(SORT known COMPARE NATURAL)

# A cubin runs on later GPUs of its major version, so one per family covers them all, except Tegra's,
# which each need their own.
function(asyncfill_default_architectures result)
  set(tegra "")
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    set(tegra 53 62 72 87 101 110)
  endif()
  set(last_family "")
  foreach(architecture IN LISTS known)
    math(EXPR family "${architecture} / 10")
    if(NOT family STREQUAL last_family OR architecture IN_LIST tegra)
      list(APPEND chosen ${architecture})
    endif()
    set(last_family ${family})
  endforeach()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

set(architectures ${ASYNCFILL_ARCHITECTURES})
if(NOT architectures)
  asyncfill_default_architectures(architectures)
endif()
list(SORT architectures COMPARE NATURAL)
foreach(architecture IN LISTS architectures)
  list(APPEND targets -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
# The oldest PTX serves GPUs that have no cubin; the newest gives those newer than the toolkit
# every kernel.
list(GET architectures 0 -1 as_ptx)
list(REMOVE_DUPLICATES as_ptx)
foreach(architecture IN LISTS as_ptx)
  list(APPEND targets -gencode=arch=compute_${architecture},code=compute_${architecture})
endforeach()

set(sources fill.cu fill_jobs.h fill_open.cuh fill_stores.cuh fill_threads.h)
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/fill.fatbin)
add_custom_command(OUTPUT ${fatbin}
  COMMAND ${ASYNCFILL_NVCC} -fatbin -Wno-deprecated-gpu-targets ${targets}
          -o ${fatbin} ${CMAKE_CURRENT_SOURCE_DIR}/fill.cu
  DEPENDS ${sources}
  COMMENT "Compiling the fill kernels" VERBATIM)

# For a GPU or a driver that is too old for everything in the fatbin.
list(GET known 0 oldest)
set(portable ${CMAKE_CURRENT_BINARY_DIR}/portable.ptx)
add_custom_command(OUTPUT ${portable} BYPRODUCTS ${portable}.in
  COMMAND ${ASYNCFILL_NVCC} -ptx -Wno-deprecated-gpu-targets -arch=compute_${oldest} -DFILL_PORTABLE
          -o ${portable}.in ${CMAKE_CURRENT_SOURCE_DIR}/fill.cu
  COMMAND ${CMAKE_COMMAND} -DINPUT=${portable}.in -DOUTPUT=${portable}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/portable.cmake
  DEPENDS ${sources} portable.cmake
  COMMENT "Compiling the portable fill kernels" VERBATIM)

add_library(asyncfill_kernels STATIC image.S ${fatbin} ${portable})
set_source_files_properties(image.S PROPERTIES OBJECT_DEPENDS "${fatbin};${portable}")
target_compile_options(asyncfill_kernels PRIVATE -Wa,-I${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(asyncfill_kernels PRIVATE ${PROJECT_SOURCE_DIR}/src)
