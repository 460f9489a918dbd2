#include "harness/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    OPEN_FOLDERS_MAX = 8
};

/* A test that fails has no teardown, so its folder goes with the case's. */
static char case_folder[64];
static char test_folder[128];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *at)
{
    (void)status, (void)type, (void)at;
    remove(path);
    return 0;
}

static void make_case_folder(void)
{
    snprintf(case_folder, sizeof case_folder, "/tmp/asyncfill-test-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(case_folder));
}

static void remove_case_folder(void)
{
    nftw(case_folder, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}

static void enter_test_folder(void)
{
    snprintf(test_folder, sizeof test_folder, "%s/XXXXXX", case_folder);
    ck_assert(mkdtemp(test_folder) && chdir(test_folder) == 0);
}

static void remove_test_folder(void)
{
    nftw(test_folder, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}

void use_scratch_folders(TCase *tests)
{
    tcase_add_unchecked_fixture(tests, make_case_folder, remove_case_folder);
    tcase_add_checked_fixture(tests, enter_test_folder, remove_test_folder);
}
