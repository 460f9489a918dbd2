asyncfill_add_part(asyncfill_base cores.c driver.c log.c options.c period.c spin.c thread.c tree.c)
# By its soname, which newer glibc keeps as an empty library and older glibc needs; see glibc.h.
target_link_libraries(asyncfill_base PUBLIC -Wl,--push-state,--no-as-needed,-l:libdl.so.2,--pop-state)
