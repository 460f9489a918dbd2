set(ASYNCFILL_ARCHITECTURES "" CACHE STRING
    "GPU architectures to embed, such as 80;90. Empty: the first of each family that nvcc knows")

# A cubin runs on later GPUs of its major version, so one per family covers them all.
function(asyncfill_toolkit_architectures result)
  execute_process(COMMAND ${ASYNCFILL_NVCC} --list-gpu-code OUTPUT_VARIABLE listing
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" known "${listing}")
  list(SORT known COMPARE NATURAL)
  set(last_family "")
  foreach(architecture IN LISTS known)
    math(EXPR family "${architecture} / 10")
    if(NOT family STREQUAL last_family)
      list(APPEND chosen ${architecture})
    endif()
    set(last_family ${family})
  endforeach()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

set(architectures ${ASYNCFILL_ARCHITECTURES})
if(NOT architectures)
  asyncfill_toolkit_architectures(architectures)
endif()
list(SORT architectures COMPARE NATURAL)
foreach(architecture IN LISTS architectures)
  list(APPEND targets -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
# The oldest PTX runs anywhere; the newest gives GPUs newer than the toolkit every kernel.
list(GET architectures 0 -1 as_ptx)
list(REMOVE_DUPLICATES as_ptx)
foreach(architecture IN LISTS as_ptx)
  list(APPEND targets -gencode=arch=compute_${architecture},code=compute_${architecture})
endforeach()

set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/fill.fatbin)
add_custom_command(OUTPUT ${fatbin}
  COMMAND ${ASYNCFILL_NVCC} -fatbin -Wno-deprecated-gpu-targets ${targets}
          -o ${fatbin} ${CMAKE_CURRENT_SOURCE_DIR}/fill.cu
  DEPENDS fill.cu fill_jobs.h fill_open.cuh fill_stores.cuh fill_threads.h
  COMMENT "Compiling the fill kernels" VERBATIM)

add_library(asyncfill_kernels STATIC image.S ${fatbin})
set_source_files_properties(image.S PROPERTIES OBJECT_DEPENDS ${fatbin})
target_compile_options(asyncfill_kernels PRIVATE -Wa,-I${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(asyncfill_kernels PRIVATE ${PROJECT_SOURCE_DIR}/src)
