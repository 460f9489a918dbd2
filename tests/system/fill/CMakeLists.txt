add_library(fill_cpu_kernels STATIC cpu_kernels.c)
target_include_directories(fill_cpu_kernels PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fill_cpu_kernels PUBLIC asyncfill_strict)

# For programs that also link sim_driver or sim_runtime; see sim_kernels.h.
add_library(fill_sim_kernels STATIC sim_kernels.c)
target_link_libraries(fill_sim_kernels PUBLIC fill_cpu_kernels)

add_library(fill_cases STATIC cases.c)
target_link_libraries(fill_cases PUBLIC test_support)

asyncfill_add_suite(test_fill_logic test_fill_logic.c)
target_link_libraries(test_fill_logic PRIVATE fill_cases fill_cpu_kernels asyncfill_fill_core)

# The tests that run both on the simulated driver and on a GPU.
add_library(fill_bed STATIC bed.c kernels.c languages.c refusals.c shapes.c streams.c)
target_link_libraries(fill_bed PUBLIC fill_cases asyncfill_fill asyncfill_fill_core pthread)

# A user's code in one language: it sees the public headers and nothing else.
function(fill_add_consumer language flags)
  add_library(fill_consumer_${language} OBJECT ${ARGN})
  target_link_libraries(fill_consumer_${language} PRIVATE asyncfill_fill)
  target_compile_options(fill_consumer_${language} PRIVATE
    -Wall -Wextra $<$<BOOL:${ASYNCFILL_WERROR}>:-Werror> ${flags})
  target_sources(fill_bed PRIVATE $<TARGET_OBJECTS:fill_consumer_${language}>)
endfunction()

fill_add_consumer(c89 "-pedantic;-Wconversion" check_c89.c)
set_target_properties(fill_consumer_c89 PROPERTIES C_STANDARD 90)

# A cross build would find the build machine's compilers.
if(NOT CMAKE_CROSSCOMPILING)
  include(CheckLanguage)
  check_language(CXX)
  check_language(Fortran)
endif()
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  fill_add_consumer(cxx "-std=c++11;-pedantic;-Wconversion;-Wold-style-cast" check_cxx.cpp)
  target_compile_definitions(fill_bed PRIVATE HAVE_CXX)
else()
  asyncfill_add_skip(test_fill_cxx "needs a C++ compiler and a native build")
endif()
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
endif()
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU AND CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER_EQUAL 10)
  fill_add_consumer(fortran "-std=f2018" ${PROJECT_SOURCE_DIR}/include/asyncfill/asyncfill.F90
                    check_fortran.F90)
  set_source_files_properties(check_fortran.F90 PROPERTIES
    COMPILE_OPTIONS "-ffree-line-length-none;-Wno-compare-reals;-Wno-function-elimination")
  target_compile_definitions(fill_bed PRIVATE HAVE_FORTRAN)
  # Archives where they exist, so that the suite can be copied to a GPU machine with no gfortran.
  foreach(name gfortran quadmath)
    find_library(${name}_archive lib${name}.a PATHS ${CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES}
                 NO_DEFAULT_PATH)
    if(${name}_archive)
      target_link_libraries(fill_bed PUBLIC ${${name}_archive})
    endif()
  endforeach()
  target_link_options(fill_bed INTERFACE LINKER:--as-needed)
else()
  asyncfill_add_skip(test_fill_fortran "needs gfortran 10 or later and a native build")
endif()

asyncfill_add_suite(test_fill_gpu test_fill_gpu.c)
target_link_libraries(test_fill_gpu PRIVATE fill_bed)
set_target_properties(test_fill_gpu PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

asyncfill_add_suite(test_fill_sim test_fill_sim.c)
target_link_libraries(test_fill_sim PRIVATE fill_bed fill_sim_kernels sim_driver)
set_target_properties(test_fill_sim PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

# The preloaded library has the same functions, and takes over from the linked one.
foreach(suite test_fill_sim test_fill_gpu)
  add_dependencies(${suite} asyncfill)
  add_test(NAME ${suite}_preloaded COMMAND ${suite})
  set_tests_properties(${suite}_preloaded PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "FILL_PRELOADED=1;LD_PRELOAD=$<TARGET_FILE:asyncfill>;ASYNCFILL_LOG=quiet;ASYNCFILL_MODE=overlap")
endforeach()

asyncfill_add_suite(test_fill_library test_fill_library.c)
target_compile_definitions(test_fill_library PRIVATE PROJECT_VERSION="${PROJECT_VERSION}")
add_dependencies(test_fill_library asyncfill_fill)
