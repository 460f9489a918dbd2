# The tests that run both on the simulated driver and on a GPU.
add_library(fill_tests STATIC device.c kernels.c languages.c refusals.c shapes.c streams.c)
target_link_libraries(fill_tests PUBLIC fill_cases asyncfill_fill asyncfill_fill_core pthread)

# A user's code in one language: it sees the public headers and nothing else.
function(fill_add_consumer language flags)
  add_library(fill_consumer_${language} OBJECT ${ARGN})
  target_link_libraries(fill_consumer_${language} PRIVATE asyncfill_fill)
  target_compile_options(fill_consumer_${language} PRIVATE
    -Wall -Wextra $<$<BOOL:${ASYNCFILL_WERROR}>:-Werror> ${flags})
  target_sources(fill_tests PRIVATE $<TARGET_OBJECTS:fill_consumer_${language}>)
endfunction()

fill_add_consumer(c89 "-pedantic;-Wconversion" check_c89.c)
set_target_properties(fill_consumer_c89 PROPERTIES C_STANDARD 90)

if(CMAKE_CXX_COMPILER)
  fill_add_consumer(cxx "-std=c++11;-pedantic;-Wconversion;-Wold-style-cast" check_cxx.cpp)
  target_compile_definitions(fill_tests PRIVATE HAVE_CXX)
else()
  asyncfill_add_skip(test_fill_cxx "needs a C++ compiler and a native build")
endif()
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU AND CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER_EQUAL 10)
  fill_add_consumer(fortran "-std=f2018" ${PROJECT_SOURCE_DIR}/include/asyncfill/asyncfill.F90
                    check_fortran.F90)
  set_source_files_properties(check_fortran.F90 PROPERTIES
    COMPILE_OPTIONS "-ffree-line-length-none;-Wno-compare-reals;-Wno-function-elimination")
  target_compile_definitions(fill_tests PRIVATE HAVE_FORTRAN)
  # Archives where they exist, so that the suite can be copied to a GPU machine with no gfortran.
  foreach(name gfortran quadmath)
    find_library(${name}_archive lib${name}.a PATHS ${CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES}
                 NO_DEFAULT_PATH)
    if(${name}_archive)
      target_link_libraries(fill_tests PUBLIC ${${name}_archive})
    endif()
  endforeach()
  target_link_options(fill_tests INTERFACE LINKER:--as-needed)
else()
  asyncfill_add_skip(test_fill_fortran "needs gfortran 10 or later and a native build")
endif()

# Each suite runs again with the preloaded library, which has the same functions and takes over
# from the linked one.
function(fill_add_suite name source)
  asyncfill_add_suite(${name} ${source})
  target_link_libraries(${name} PRIVATE fill_tests ${ARGN})
  set_target_properties(${name} PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
  add_dependencies(${name} asyncfill)
  add_test(NAME ${name}_preloaded COMMAND ${name})
  set_tests_properties(${name}_preloaded PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "FILL_PRELOADED=1;LD_PRELOAD=$<TARGET_FILE:asyncfill>;ASYNCFILL_LOG=quiet;ASYNCFILL_MODE=overlap")
endfunction()

fill_add_suite(test_fill_sim test_fill_sim.c fill_sim_kernels sim_driver)
