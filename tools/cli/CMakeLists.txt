# The asyncfill command. main.c picks a subcommand from run/, tune/, doctor/ or report/, and common/
# holds what they share: flags, memory and text.
find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(CLI_LIBRARIES IMPORTED_TARGET GLOBAL libdw libelf jansson)
endif()
if(NOT CLI_LIBRARIES_FOUND)
  message(NOTICE "Leaving out the asyncfill command, which needs libdw and jansson to build")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(asyncfill_cli_common STATIC ${sources})
target_include_directories(asyncfill_cli_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(asyncfill_cli_common PUBLIC asyncfill_base)

# The HTML report carries its style and script inside it.
foreach(asset page.css page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/${asset})
  file(READ report/${asset} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  file(CONFIGURE OUTPUT ${asset}.inc CONTENT "${bytes}")
endforeach()

file(GLOB sources CONFIGURE_DEPENDS report/*.c)
add_library(asyncfill_report STATIC ${sources})
target_include_directories(asyncfill_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# The C++ runtime is there for its demangler.
target_link_libraries(asyncfill_report PUBLIC asyncfill_cli_common asyncfill_record_shared
                                              PkgConfig::CLI_LIBRARIES stdc++)

file(GLOB sources CONFIGURE_DEPENDS doctor/*.c run/*.c tune/*.c)
add_executable(asyncfill_command main.c ${sources})
set_target_properties(asyncfill_command PROPERTIES OUTPUT_NAME asyncfill)
target_link_libraries(asyncfill_command PRIVATE asyncfill_report)
target_compile_definitions(asyncfill_command PRIVATE COMMAND_VERSION="${PROJECT_VERSION}")
