#include "shell_case.h"

#define GATE "asyncfill run --error-exitcode 9 --threshold 9min "
#define MPIRUN "mpirun --allow-run-as-root --oversubscribe -n 2 "

/* clang-format off */
static const struct shell_case cases[] = {
    /* Finding one's way. */
    {"asyncfill", 2, {"^usage"}, NULL},
    {"asyncfill --version", 0, {"^asyncfill [0-9]+\\.[0-9]+\\.[0-9]+$"}, NULL},
    {"for c in run report diff tune doctor exclude; do asyncfill $c --help | grep -qi usage || exit; done",
     0, {NULL}, "."},
    {"asyncfill $'ru\\033[2Jn'", 2, {"'ru\\?\\[2Jn' is not a command"}, NULL},
    {"for a in --help --version 'run --help' 'report --help' 'exclude --help' doctor; do "
     "asyncfill $a >/dev/full && exit 9; done", 1, {"cannot write the output: No space"}, NULL},
    {"asyncfill run", 2, {"needs a program"}, NULL},

    /* A mistake stops the run before the program starts. */
    {"asyncfill run --mode fast echo ran", 2, {"--mode takes off\\|observe\\|safe"}, "^ran"},
    {"asyncfill run --copy-max 2G echo ran", 2, {"--copy-max takes 0 to"}, "^ran"},
    {"asyncfill run --fast echo ran", 2, {"'--fast' is not an option"}, "^ran"},
    {"asyncfill run --format pdf echo ran", 2, {"pdf"}, "^ran"},
    {"asyncfill run --suppressions absent echo ran", 2, {"absent"}, "^ran"},
    {"asyncfill run --mode", 2, {"'--mode' needs a value"}, NULL},
    {"asyncfill run ./absent", 127, {"cannot run ./absent: No such file"}, NULL},
    {"touch plain; asyncfill run ./plain", 126, {"Permission denied"}, NULL},

    /* A word before `--` is a value or an error. */
    {"for v in true ON 1; do asyncfill run --skip-syncs $v -- printenv ASYNCFILL_SKIP_SYNCS; done",
     0, {"^true$", "^ON$", "^1$"}, "cannot"},
    {"asyncfill run --frees false --mode force env", 0, {"^ASYNCFILL_FREES=false$", "MODE=force$"}, NULL},
    {"asyncfill run --frees true sh -c 'exit 42'", 42, {NULL}, NULL},
    {"asyncfill doctor --frees false", 0, {"ASYNCFILL_FREES=false"}, NULL},
    {"asyncfill run --frees off", 2, {"needs a program"}, NULL},
    {"asyncfill run --frees true --", 2, {"needs a program"}, NULL},
    {"asyncfill run --no-frees true -- echo ran", 2, {"'--no-frees' takes no value"}, "^ran"},
    {"asyncfill run --no-report true echo ran", 2, {"'--no-report' takes no value"}, "^ran"},
    {"asyncfill run --no-times=1 echo ran", 2, {"'--no-times=1' takes no value"}, "^ran"},
    {"asyncfill run --frees=0 true -- ./absent", 2, {"'true', before `--`"}, NULL},
    {"asyncfill run --frees maybe -- echo ran", 2, {"'maybe', before `--`, is not"}, "^ran"},
    {"mkdir a b; asyncfill run --binaries ./a ./b -- echo ran", 2, {"'./b', before `--`"}, "^ran"},
    {"asyncfill run --output -- echo ran", 2, {"'--output' needs a value"}, "^ran"},
    {"asyncfill run --report --error-exitcode=9 echo ran", 2, {"'--report' needs a value"}, "^ran"},
    {"echo kind:free >p; echo kept >app; asyncfill exclude p -- app; echo status $?; cat app", 0,
     {"needs three paths", "^status 2$", "^kept$"}, NULL},
    {"echo kind:free >p; asyncfill exclude p $APP --help; ls", 0, {"^usage"}, "^--help"},

    /* The program's own arguments may hold anything. */
    {"asyncfill run --frees false", 1, {NULL}, "needs"},
    {"asyncfill run --frees=0 --no-times true", 0, {NULL}, "value"},
    {"asyncfill run --frees -- true -- false", 0, {NULL}, "before"},
    {"asyncfill run --frees /bin/echo -- $APP", 0, {"^-- /"}, NULL},
    {"asyncfill run --frees echo -- input", 0, {"^-- input$"}, NULL},
    {"asyncfill run env -u HOME -- echo ran", 0, {"^ran$"}, NULL},
    {"asyncfill run env -- echo ran", 0, {"^ran$"}, "before"},
    {"asyncfill run --frees env -- echo ran", 0, {"^ran$"}, "before"},
    {"asyncfill run --mode observe env -- echo ran", 0, {"^ran$"}, "before"},
    {"asyncfill run --output my env -- echo ran", 0, {"^ran$", "'env' is taken as the program"}, NULL},
    {"asyncfill run echo --mode=safe -- $APP", 0, {"^--mode=safe -- /"}, "before"},
    {"asyncfill doctor env -- $APP", 0, {"/env can take"}, NULL},
    {"asyncfill run ./absent -- input", 127, {"cannot run ./absent"}, NULL},

    /* Options and the environment. */
    {"ASYNCFILL_MODE=off asyncfill run --mode=force --no-frees --skip-syncs -- env", 0,
     {"^ASYNCFILL_MODE=force$", "^ASYNCFILL_FREES=0$", "^ASYNCFILL_SKIP_SYNCS=1$"}, NULL},
    {"asyncfill run printf '%s|' --mode 'a b' ''", 0, {"^--mode\\|a b\\|\\|"}, NULL},
    {"LD_PRELOAD=libm.so.6 asyncfill run printenv LD_PRELOAD", 0,
     {"^/.*/libasyncfill.so:libm.so.6$"}, NULL},
    {"LD_PRELOAD=libasan.so.0 asyncfill run printenv LD_PRELOAD", 0, {"^libasan.so.0:/"}, NULL},

    /* What passes through. */
    {"echo in | asyncfill run cat 2>err >out; cat out", 0, {"^in$"}, "asyncfill"},
    {"asyncfill run sh -c 'exit 42'", 42, {"nothing to report"}, NULL},
    {"trap '' CHLD; exec asyncfill run sh -c 'exit 42'", 42, {NULL}, NULL},
    {"asyncfill run sh -c 'kill -SEGV $$'; echo status $?; ls tmp", 0,
     {"Segmentation fault", "^status 139$"}, "^asyncfill-"},
    {"mkfifo ready; asyncfill run bash -c 'trap \"exit 7\" TERM; echo >ready; "
     "while :; do sleep .05; done' & read <ready; kill $!; wait $!", 7, {NULL}, NULL},
    {"mkfifo held; asyncfill run sh -c 'exec >held; echo; exec sleep 500' & "
     "{ read; kill -KILL $!; cat; } <held", 0, {NULL}, NULL},
    {"trap '' HUP; asyncfill run sh -c 'kill -HUP $$; echo alive'", 0, {"^alive$"}, NULL},

    /* The report. */
    {"$APP >bare; asyncfill run $APP >ours && cmp bare ours && ls tmp", 0,
     {"legacy\\.c:[0-9]+", "cudaMemcpy"}, "^asyncfill-"},
    {"asyncfill run --no-report $APP", 0, {"^checksum"}, "legacy\\.c"},
    {"asyncfill run --format json --report r.json $APP >/dev/null 2>&1; head -c1 r.json", 0,
     {"^\\{$"}, NULL},
    {"asyncfill run --mode observe --error-exitcode 9 --threshold 0 $APP", 9, {NULL}, NULL},
    {"asyncfill run --error-exitcode 9 --threshold 0 sh -c '$APP; exit 3'", 3, {NULL}, NULL},
    {"asyncfill run --suppressions <(echo 'module:*') $APP", 0, {"^Suppressed"}, NULL},
    {"mkdir 'a%p [b'; TMPDIR='a%p [b' asyncfill run sh -c 'cd /; $APP'", 0, {"legacy\\.c"}, NULL},
    {"asyncfill run --output 'kept/%r.rec' sh -c 'cd /; $APP' && ls kept", 0,
     {"legacy\\.c", "^0\\.rec$"}, NULL},
    {"OUT=$PWD/kept asyncfill run --output '%q{OUT}/' $APP", 0, {"legacy\\.c"}, NULL},
    {"asyncfill run --output r $APP &>/dev/null; asyncfill run --output r touch r.log", 0,
     {"nothing to report"}, "legacy\\.c"},
    {"asyncfill run --output r $APP &>/dev/null; asyncfill run --output r $APP", 0,
     {"legacy\\.c"}, NULL},

    /* A gate needs every process's record, whole. */
    {GATE "$APP", 0, {NULL}, "partial"},
    {GATE "--output r sh -c '$APP; truncate -s -1 r'", 1, {"cut short", "is partial"}, "Nothing to gain"},
    {GATE "sh -c '$APP; ulimit -f 8; $APP'", 1, {"the file is empty"}, NULL},
    {GATE "sh -c '$BUILD/tests/report/legacy die; true'", 1, {"did not reach exit"}, NULL},
    {GATE "--allow-unfinished sh -c '$BUILD/tests/report/legacy die; true'", 0, {NULL}, NULL},
    {GATE "--suppressions . echo ran", 2, {"Is a directory"}, "^ran"},
    {GATE "--report /dev/full $APP", 1, {"No space left"}, NULL},

    /* The ways that the manual gives for MPI. */
    {MPIRUN "-x LD_PRELOAD=$BUILD/lib/libasyncfill.so -x ASYNCFILL_OUTPUT=$PWD/r/%r.rec $APP && "
     "ls r && asyncfill report r", 0, {"^1\\.rec$", "legacy\\.c"}, NULL},
    {MPIRUN "asyncfill run --no-report --output r/%r.rec $APP && ls r", 0, {"^1\\.rec$"}, NULL},
    {"asyncfill run " MPIRUN "$APP", 0, {"2 (ranks|processes)", "legacy\\.c"}, NULL},

    /* Exclusions. */
    {"echo 'function:advance' >p; asyncfill run --exclude p $APP", 0, {"excluded"}, NULL},
    {"echo 'function:advance' >p; asyncfill exclude p $APP sites && "
     "ASYNCFILL_EXCLUDE=sites asyncfill run $APP", 0, {"excluded"}, NULL},
    {"echo kind:free >p; (trap '' XFSZ; ulimit -f 0; asyncfill exclude p $APP sites) 2>&1 | cat; ls", 0,
     {"cannot write sites"}, "^sites"},
    {"asyncfill run --exclude absent echo ran", 2, {"absent"}, "^ran"},
};
/* clang-format on */

START_TEST(run_behaves)
{
    shell_check(&cases[_i]);
}

Suite *test_suite(void)
{
    return shell_suite("run", run_behaves, COUNT(cases));
}
