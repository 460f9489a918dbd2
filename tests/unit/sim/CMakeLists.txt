asyncfill_add_suite(test_sim context_fixture.c test_capacity.c test_capture.c test_controls.c
                    test_graphs.c test_launches.c test_memory.c test_order.c test_reach.c
                    test_transfers.c)
target_link_libraries(test_sim PRIVATE sim_driver)
# DT_RPATH, unlike DT_RUNPATH, wins over a real driver on LD_LIBRARY_PATH.
target_link_options(test_sim PRIVATE LINKER:--disable-new-dtags)
set_target_properties(test_sim PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
