#ifndef TESTS_FAULTS_FAILING_HOST_H
#define TESTS_FAULTS_FAILING_HOST_H

#include <stdbool.h>

/* Defined by the program. The test build of the library asks before each host allocation. */
__attribute__((visibility("default"))) bool host_allocation_fails(const char *function);

#endif
