# The suites preload the library into this machine's own programs.
if(NOT TARGET asyncfill_command OR CMAKE_CROSSCOMPILING)
  asyncfill_add_skip(test_command "needs the command and a native build")
  return()
endif()

foreach(subject run tune doctor)
  asyncfill_add_suite(test_command_${subject} test_${subject}.c shell_case.c)
  add_dependencies(test_command_${subject} asyncfill asyncfill_command demo_simulated sim_driver)
endforeach()
add_dependencies(test_command_run report_legacy)
add_dependencies(test_command_doctor sim_driver_old hook_cuda10_driver)
