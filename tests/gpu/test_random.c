/* Random programs on the real driver. */
#include "harness/suite.h"
#include "system/random/campaign.h"

START_TEST(programs_agree_in_every_mode)
{
    struct campaign campaign = {.gpu = true, .count = 1000, .failures_max = 1, .report = stderr};
    campaign_run(&campaign);
    ck_assert_uint_eq(campaign.failures, 0);
    ck_assert_uint_gt(campaign.tallies[RUN_SAFE].rewritten, campaign.count / 2);
    ck_assert_uint_gt(campaign.tallies[RUN_SAFE].graphed, 0);
}

Suite *test_suite(void)
{
    if (!have_gpu())
        return NULL;
    Suite *suite = suite_create("random programs on a GPU");
    TCase *campaigns = add_case(suite, "campaigns", 600);
    tcase_add_test(campaigns, programs_agree_in_every_mode);
    return suite;
}
