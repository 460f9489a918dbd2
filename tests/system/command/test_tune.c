/* Scripts stand in for programs whose output and speed depend on the settings. */
#include "shell_case.h"

#define TUNE "asyncfill tune --runs 2 "
#define FIXED                                                                    \
    "--engine auto --memsets --copies --routing --constant-uploads --readbacks " \
    "--idle-waits --no-skip-syncs "

/* clang-format off */
static const struct shell_case cases[] = {
    {TUNE FIXED "$APP", 0, {"^safe .* same$", "^force .* same$", "evidence, not proof"}, "CHANGED"},
    {TUNE "--mode safe true", 0, {"^safe FREES=0 ", "^safe SKIP_SYNCS=1 ", "round 2 of 2"}, "^force"},
    {TUNE FIXED "grep -c -m1 libasyncfill /proc/self/maps", 0, {"^safe .*CHANGED: exit status 0"}, NULL},

    /* The advice: force is fastest but wrong, and the switch gains on top of overlap. */
    {TUNE FIXED "sh -c 'case $ASYNCFILL_MODE$ASYNCFILL_FREES in force) echo wrong; exit;; "
     "overlap0) ;; overlap) sleep .5;; *) sleep 1;; esac; echo right'", 0,
     {"^force .*CHANGED: stdout differs at line 1",
      "^  LD_PRELOAD=.* ASYNCFILL_ENGINE=auto .*ASYNCFILL_MODE=overlap ASYNCFILL_FREES=0$"}, NULL},
    {TUNE FIXED "--frees sh -c '[ $ASYNCFILL_MODE = off ] || sleep .5'", 0,
     {"Run it as it is"}, "LD_PRELOAD"},

    /* Batching is tried whichever way it is by default, unless the user has chosen. */
    {TUNE FIXED "--mode safe $APP", 0, {"^safe BATCHING=[01] .* same$"}, "CHANGED"},
    {TUNE FIXED "--mode safe --frees --pinned-frees --size-classes --beside-sharing --staging "
     "--host-copies sh -c '[ $ASYNCFILL_BATCHING ] || sleep .5'", 0,
     {"^  LD_PRELOAD=.* ASYNCFILL_MODE=safe ASYNCFILL_BATCHING=[01]$"}, NULL},
    {TUNE FIXED "--mode safe --batching true", 0, {"^safe FREES=0 "}, "^safe BATCHING"},

    /* What counts as a change. */
    {TUNE FIXED "sh -c 'echo sum 4 in $$ ms'", 0, {"Parts of stdout differ"}, "CHANGED"},
    {TUNE FIXED "sh -c '[ $ASYNCFILL_MODE != force ]'", 0, {"^force .*CHANGED: exit status 1"}, NULL},
    {TUNE FIXED "sh -c 'echo $ASYNCFILL_MODE >&2'", 0, {"^safe .*stderr differs"}, NULL},
    {TUNE FIXED "--ignore --- --ignore ^took sh -c 'echo took $ASYNCFILL_MODE'", 0, {"same"}, "CHANGED"},
    {TUNE FIXED "--timeout 3 sh -c '[ $ASYNCFILL_MODE != force ] || sleep 500'", 0,
     {"^force .*timed out"}, NULL},
    {TUNE FIXED "--file f sh -c 'echo $ASYNCFILL_MODE >f'; cat f", 0, {"f differs", "^off$"}, NULL},
    {TUNE FIXED "--file f sh -c '[ $ASYNCFILL_MODE = force ] || echo 1 >f'", 0,
     {"^force .*f was not written"}, "^safe .*CHANGED"},

    /* Every run gets the same input. */
    {"echo 5 >in; " TUNE FIXED "grep 5 <in", 0, {"same"}, "CHANGED|fails"},
    {"echo 5 | " TUNE FIXED "--input /dev/stdin grep 5", 0, {"same"}, "CHANGED|fails"},
    {"echo 5 | " TUNE FIXED "grep 5", 0, {"get no input", "fails without the library too"}, NULL},

    /* Refusals, and stopping. */
    {TUNE "--file f true", 1, {"does not write f"}, NULL},
    {TUNE "sh -c 'mkdir once'", 1, {"exit status changes"}, NULL},
    {TUNE "--frees true -- ./absent", 127, {"cannot run ./absent"}, NULL},
    {TUNE "--file a b -- $APP", 2, {"'b', before `--`"}, NULL},
    {TUNE "./absent", 127, {"cannot run"}, NULL},
    {TUNE FIXED "true >/dev/full", 1, {"cannot write the output"}, NULL},
    {"trap '' XFSZ; ulimit -f 64; " TUNE FIXED "sh -c 'seq 99999 2>&-; echo $ASYNCFILL_MODE 2>&-; true'",
     125, {"cannot keep all of the program's output"}, "same$"},
    {TUNE "--ignore '(' true", 2, {"regular expression"}, NULL},
    {"asyncfill tune --runs 1 true", 2, {"--runs takes 2 to"}, NULL},
    {"mkfifo ready; " TUNE "sh -c 'echo >ready; sleep 500' & read <ready; kill $!; wait $!; "
     "echo status $?; ls tmp", 0, {"^status 143$"}, "^asyncfill-"},
};
/* clang-format on */

START_TEST(tune_behaves)
{
    shell_check(&cases[_i]);
}

Suite *test_suite(void)
{
    return shell_suite("tune", tune_behaves, COUNT(cases));
}
