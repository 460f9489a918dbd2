/* Long runs of random programs, from the command line. */
#include "system/random/campaign.h"
#include "system/random/generate.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

enum {
    JOBS_MAX = 256,
    FAILURES_SHOWN = 3
};

static const uint64_t SEED_MAX = (uint64_t)1 << 62;

static int usage(void)
{
    fputs("usage: random_programs [--gpu] [--jobs N] [--drop RULE] [--print] COUNT [FIRST_SEED]\n"
          "  --gpu    use the installed driver, not the simulated one\n"
          "  --jobs   processes at once\n"
          "  --drop   use the test library, without that rule of src/base/rules.def\n"
          "  --print  show the programs and run nothing\n",
          stderr);
    return 2;
}

static uint64_t number(const char *text, uint64_t least, uint64_t most)
{
    char *end = NULL;
    errno = 0;
    unsigned long long value = strtoull(text, &end, 10);
    if (errno || end == text || *end || value < least || value > most) {
        fprintf(stderr, "random_programs: \"%s\" is not a number from %llu to %llu\n", text,
                (unsigned long long)least, (unsigned long long)most);
        exit(2);
    }
    return value;
}

static int print_programs(const struct campaign *campaign)
{
    for (uint64_t i = 0; i < campaign->count; i++) {
        struct program program;
        program_generate(&program, campaign->first + i, campaign->gpu);
        program_print(&program, stdout);
    }
    return 0;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"gpu", no_argument, NULL, 'g'},
                                            {"jobs", required_argument, NULL, 'j'},
                                            {"drop", required_argument, NULL, 'd'},
                                            {"print", no_argument, NULL, 'p'},
                                            {0}};
    struct campaign campaign = {.failures_max = FAILURES_SHOWN, .report = stdout};
    bool print = false;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'g')
            campaign.gpu = true;
        else if (option == 'j')
            campaign.jobs = (unsigned)number(optarg, 1, JOBS_MAX);
        else if (option == 'd')
            campaign.dropped_rule = optarg;
        else if (option == 'p')
            print = true;
        else
            return usage();
    }
    if (optind == argc || argc - optind > 2)
        return usage();
    campaign.count = number(argv[optind], 1, SEED_MAX);
    campaign.first = optind + 1 < argc ? number(argv[optind + 1], 0, SEED_MAX) : 0;
    if (print)
        return print_programs(&campaign);
    setvbuf(stdout, NULL, _IOLBF, 0);
    campaign_run(&campaign);
    return campaign.failures != 0;
}
