# kit and kit_per_thread are the same for every driver. A program adds one of the kernels_* targets,
# which brings the kernels and a CUDA runtime.
foreach(name kit kit_per_thread)
  add_library(${name} STATIC kit.c resources.c instruments.c)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PUBLIC asyncfill_strict ${CMAKE_DL_LIBS} pthread)
endforeach()
target_compile_definitions(kit_per_thread PUBLIC CUDA_API_PER_THREAD_DEFAULT_STREAM)

add_library(kit_runner STATIC command.c)
target_link_libraries(kit_runner PUBLIC test_support pthread)

# A test program, built into tests/programs/bin.
function(asyncfill_add_program name)
  add_executable(${name})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs/bin)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

function(add_sim_kernels name)
  add_library(${name} STATIC kernels_sim.c)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PUBLIC asyncfill_strict sim_runtime)
endfunction()

add_sim_kernels(kernels_sim)
add_sim_kernels(kernels_sim_managed -DWITH_MANAGED_VARIABLE)

# The toolkit's runtime is for the machine that builds.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

# Cubins for common cards spare each of many short processes a PTX compile.
function(add_gpu_kernels name)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${ASYNCFILL_NVCC} -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${name}.o ${ARGN}
            -I${PROJECT_SOURCE_DIR}/tests -Xcompiler -fPIC -gencode arch=compute_75,code=compute_75
            -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90
    DEPENDS kernels.cu kernels.h kernels.def kernel_bodies.h VERBATIM)
  add_library(${name} STATIC ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
endfunction()

add_gpu_kernels(kernels_nvcc)
add_gpu_kernels(kernels_nvcc_managed -DWITH_MANAGED_VARIABLE)

find_library(KIT_CUDART_STATIC libcudart_static.a REQUIRED
             HINTS ${ASYNCFILL_CUDA_LIBRARIES})
find_library(KIT_CUDART_SHARED NAMES cudart libcudart.so.13 libcudart.so.12 REQUIRED
             HINTS ${ASYNCFILL_CUDA_LIBRARIES})

# The rest of the link line is nvcc's own.
function(add_gpu_runtime name kernels runtime)
  add_library(${name} INTERFACE)
  target_link_libraries(${name} INTERFACE ${kernels})
  target_link_libraries(${name} INTERFACE ${runtime} rt pthread ${CMAKE_DL_LIBS} stdc++)
endfunction()

add_gpu_runtime(kernels_gpu kernels_nvcc ${KIT_CUDART_STATIC})
add_gpu_runtime(kernels_gpu_managed kernels_nvcc_managed ${KIT_CUDART_STATIC})
add_gpu_runtime(kernels_gpu_shared kernels_nvcc ${KIT_CUDART_SHARED})
