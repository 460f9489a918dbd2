add_executable(asyncfill-diagnosis loops.c main.c scale.c ../../bench/statistics.c)
target_link_libraries(asyncfill-diagnosis PRIVATE asyncfill_report asyncfill_record)
target_include_directories(asyncfill-diagnosis PRIVATE ${PROJECT_SOURCE_DIR}/tools)
