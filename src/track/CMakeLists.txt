file(GLOB sources CONFIGURE_DEPENDS *.c)
asyncfill_add_stage(track ${sources})
