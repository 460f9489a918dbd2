find_package(PkgConfig REQUIRED)
# Archives first, so that the suites can be copied to a GPU machine that has no Check.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
set(CMAKE_FIND_LIBRARY_SUFFIXES .so .a)
get_target_property(check_libraries PkgConfig::CHECK INTERFACE_LINK_LIBRARIES)
list(TRANSFORM check_libraries REPLACE ".*/lib(m|rt|pthread)\\.a$" "\\1")
set_target_properties(PkgConfig::CHECK PROPERTIES INTERFACE_LINK_LIBRARIES "${check_libraries}")

foreach(folder support sim base hook programs scenarios fill record report command
               random faults frameworks system/bench package)
  add_subdirectory(${folder})
endforeach()
