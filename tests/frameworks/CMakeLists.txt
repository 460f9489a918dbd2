# The benchmark's frameworks, for their results alone. A test whose GPU, package or program is
# missing reports as skipped.
if(NOT TARGET bench_runner)
  return()
endif()

foreach(name torch cupy jax numba cublas cufft cusparse thrust nccl preload_before preload_after
             asan compute_sanitizer)
  add_test(NAME frameworks_${name}
           COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/asyncfill-bench ${name} --rounds 1 --turns 2)
  set_tests_properties(frameworks_${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS frameworks)
endforeach()
