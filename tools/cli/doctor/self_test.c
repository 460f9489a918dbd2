/* Makes the calls that the library rewrites, as a program that opens the driver itself would, and
 * checks what arrives. */
#include "base/driver.h"
#include "common/text.h"
#include "subcommands.h"

#include <dlfcn.h>
#include <stdio.h>

enum {
    ROUNDS = 64,
    WORDS = 1024
};

static void *library;

static void *find(const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        FAIL(EXIT_FAILURE, "self-test: the driver has no %s", name);
    return function;
}

static void check(const char *name, CUresult result)
{
    if (result != CUDA_SUCCESS)
        FAIL(EXIT_FAILURE, "self-test: %s gave error %d", name, result);
}

#define CALL(name, ...) check(#name, ((__typeof__(&(name)))find(#name))(__VA_ARGS__))

/* Each round's writes are copied aside on the device, so one that lands late or early shows. */
static void write_rounds(CUdeviceptr history)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        CUdeviceptr block = 0;
        unsigned marker = ~round;
        CALL(cuMemAlloc_v2, &block, WORDS * sizeof round);
        CALL(cuMemsetD32_v2, block, round, WORDS);
        CALL(cuMemcpyHtoD_v2, block + round * sizeof round, &marker, sizeof marker);
        *(volatile unsigned *)&marker = 0; /* the source is the program's again */
        CALL(cuMemcpyDtoD_v2, history + round * sizeof round * WORDS, block, WORDS * sizeof round);
        CALL(cuMemFree_v2, block);
    }
}

int self_test_command(int argc, char **argv)
{
    (void)argc, (void)argv;
    library = dlopen(DRIVER_SONAME, RTLD_NOW);
    if (!library)
        FAIL(EXIT_FAILURE, "self-test: %s", dlerror());
    static unsigned seen[ROUNDS][WORDS];
    CUdevice device = 0;
    CUcontext context = NULL;
    CUdeviceptr history = 0;
    CALL(cuInit, 0);
    CALL(cuDeviceGet, &device, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, device);
    CALL(cuCtxSetCurrent, context);
    CALL(cuMemAlloc_v2, &history, sizeof seen);
    write_rounds(history);
    CALL(cuMemcpyDtoH_v2, seen, history, sizeof seen);
    for (unsigned round = 0; round < ROUNDS; round++)
        for (unsigned word = 0; word < WORDS; word++)
            if (seen[round][word] != (word == round ? ~round : round))
                FAIL(EXIT_FAILURE, "self-test: word %u of round %u is wrong", word, round);
    return EXIT_SUCCESS;
}
