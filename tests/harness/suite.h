/* What every Check suite shares: main(), test cases, and running a program from a test. */
#ifndef TESTS_HARNESS_SUITE_H
#define TESTS_HARNESS_SUITE_H

#include "harness/launch.h"

#include <check.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

#define ASSERT_HOLDS(text, part) \
    ck_assert_msg(strstr(text, part), "no \"%s\" in: %.1500s", part, text)
#define ASSERT_LACKS(text, part) \
    ck_assert_msg(!strstr(text, part), "\"%s\" in: %.1500s", part, text)

/* Defined by each suite. NULL reports the whole suite as skipped. */
Suite *test_suite(void);

/* A new case in the suite, each test of which may take that long. CK_RUN_CASE chooses a case by
 * its name, and CK_EXCLUDE_TAGS leaves some out. */
TCase *add_case(Suite *suite, const char *name, double seconds);

/* Says that this machine cannot run `what`. The other tests go on, and unless one fails, the suite
 * reports as skipped. */
void test_skip(const char *what);

/* STRIDE=n asks the long suites for about one in n of their runs. It is 1 if unset. */
unsigned test_stride(void);

/* Whether the installed driver has a device. Asked in a child, so this process stays fork-safe. */
bool have_gpu(void);

/* Whether this process may use two cores, as a staged copy must. */
bool have_two_cores(void);

/* ---- What these return lasts as long as the test's process. ---- */

const char *build_path(const char *relative);

/* "NAME=" followed by build_path(relative), for a child's environment. */
const char *build_variable(const char *name, const char *relative);

struct child run_child(const struct launch_spec *launch);

/* Unless the program succeeds, prints its command line and stderr, and fails the test. */
struct child run_to_success(const struct launch_spec *launch);

#endif
