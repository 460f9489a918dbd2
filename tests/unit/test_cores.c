#include "base/cores.h"
#include "harness/scratch.h"
#include "harness/suite.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static unsigned quota(const char *membership)
{
    put("cgroup", membership);
    return cores_in_quota("cgroup", ".");
}

START_TEST(least_quota_on_the_path_counts)
{
    ck_assert(mkdir("job", 0700) == 0 && mkdir("job/step", 0700) == 0);
    put("job/step/cpu.max", "max 100000\n");
    ck_assert_uint_eq(quota("0::/job/step\n"), UINT_MAX);
    put("job/cpu.max", "350000 100000\n");
    ck_assert_uint_eq(quota("0::/job/step\n"), 3);
    put("job/step/cpu.max", "50000 100000\n");
    ck_assert_uint_eq(quota("0::/job/step\n"), 0);
}

START_TEST(container_finds_its_group_at_the_top)
{
    put("cpu.max", "200000 100000\n");
    ck_assert_uint_eq(quota("0::/\n"), 2);
    ck_assert_uint_eq(quota("0::/not/mounted/here\n"), 2);
}

START_TEST(first_version_is_read)
{
    const char *membership = "5:memory:/a\n4:cpu,cpuacct:/a\n3:cpuset:/\n0::/\n";
    ck_assert(mkdir("cpu,cpuacct", 0700) == 0 && mkdir("cpu,cpuacct/a", 0700) == 0);
    put("cpu,cpuacct/a/cpu.cfs_period_us", "50000\n");
    put("cpu,cpuacct/a/cpu.cfs_quota_us", "-1\n");
    ck_assert_uint_eq(quota(membership), UINT_MAX);
    put("cpu,cpuacct/a/cpu.cfs_quota_us", "200000\n");
    ck_assert_uint_eq(quota(membership), 4);
}

START_TEST(missing_or_odd_files_set_no_limit)
{
    ck_assert_uint_eq(cores_in_quota("absent", "."), UINT_MAX);
    put("cpu.max", "100000\n");
    ck_assert_uint_eq(quota("\nnonsense\n1:cpu\n0::/"), UINT_MAX);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("cores");
    TCase *tests = add_case(suite, "quota", 10);
    use_scratch_folders(tests);
    tcase_add_test(tests, least_quota_on_the_path_counts);
    tcase_add_test(tests, container_finds_its_group_at_the_top);
    tcase_add_test(tests, first_version_is_read);
    tcase_add_test(tests, missing_or_odd_files_set_no_limit);
    return suite;
}
