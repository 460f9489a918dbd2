file(GLOB sources CONFIGURE_DEPENDS *.c)
asyncfill_add_stage(hook ${sources} stubs_${CMAKE_SYSTEM_PROCESSOR}.S)
