#include "shell_case.h"

#define BUILD_STATIC "echo 'int main(void){return 0;}' | cc -static -xc - -o app; "

/* clang-format off */
static const struct shell_case cases[] = {
    {"asyncfill doctor $APP", 0,
     {"^ok +GPU 0 .*imulated", "^ok +self-test +engine kernel", "can take the preload"}, "PROBLEM"},
    {"ASYNCFILL_FREES=no ASYNCFILL_MOED=off asyncfill doctor --mode force", 0,
     {"ASYNCFILL_FREES=no \\*", "ASYNCFILL_MODE=force \\*", "did you mean ASYNCFILL_MODE"}, NULL},
    {"CUDA_LAUNCH_BLOCKING=1 asyncfill doctor", 0, {"MODE=observe", "CUDA_LAUNCH_BLOCKING=1"}, NULL},

    {"touch libcuda.so.1; LD_LIBRARY_PATH=$PWD asyncfill doctor", 1, {"^PROBLEM +driver"}, NULL},
    {"SIM_DEVICES=0 CUDA_VISIBLE_DEVICES=9 asyncfill doctor", 1,
     {"^PROBLEM +GPU .*NO_DEVICE", "CUDA_VISIBLE_DEVICES is '9'"}, NULL},
    {"LD_LIBRARY_PATH=$BUILD/tests/sim/old asyncfill doctor", 0, {"CUDA 11\\.2", "keep barriers"}, NULL},
    {"LD_LIBRARY_PATH=$BUILD/tests/hook/cuda10 asyncfill doctor", 1,
     {"^PROBLEM +driver +too old", "CUDA 11\\.0 or later"}, NULL},
    {"SIM_FAIL=cuModuleLoadData:1:209 asyncfill doctor", 0, {"engine kernel: results"}, "cannot be loaded"},
    {"SIM_MODULE_ERROR=209 asyncfill doctor", 0, {"kernel cannot be loaded .*NO_BINARY_FOR_GPU"}, NULL},
    {"SIM_FAIL=cuMemAlloc_v2:1:2 asyncfill doctor", 1, {"^PROBLEM +self-test", "error 2"}, NULL},
    {"mkdir bin; cp $BUILD/bin/asyncfill bin; bin/asyncfill doctor", 125,
     {"cannot find libasyncfill.so"}, NULL},

    {"asyncfill doctor absent", 1, {"absent is not found"}, NULL},
    {BUILD_STATIC "asyncfill doctor ./app", 1, {"app is statically linked"}, NULL},
    {BUILD_STATIC "asyncfill run ./app", 0, {"will have no effect: ./app is statically linked"}, NULL},
    {BUILD_STATIC "echo \"#! $PWD/app -x\" >s; chmod +x s; asyncfill doctor ./s", 1,
     {"is a script for .*/app, which is statically linked"}, NULL},
    {"echo \"#!$PWD/s\" >s; chmod +x s; asyncfill doctor ./s", 0, {"program"}, NULL},
    {"printf '\\177ELF\\1\\1\\1' >app; truncate -s 52 app; chmod +x app; asyncfill doctor ./app", 1, {"32-bit"}, NULL},
    {"head -c 64 $APP >app; chmod +x app; asyncfill doctor ./app", 1, {"cut short"}, NULL},
    {"cp $APP app; printf '\\25' | dd of=app bs=1 seek=18 conv=notrunc; asyncfill doctor ./app", 1,
     {"another processor"}, NULL},
    /* Only root can make a file that is setuid to another user; others try the system's own. */
    {"cp $APP app; chown 1 app && chmod u+s app || ln -sf $(command -v passwd su | head -1) app; "
     "findmnt -no OPTIONS -T $(realpath app) | grep -q nosuid && echo 'is setuid to no effect' && "
     "exit 1; asyncfill doctor ./app", 1, {"is setuid"}, NULL},
};
/* clang-format on */

START_TEST(doctor_behaves)
{
    shell_check(&cases[_i]);
}

Suite *test_suite(void)
{
    return shell_suite("doctor", doctor_behaves, COUNT(cases));
}
