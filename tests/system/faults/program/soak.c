/* Ten million calls that make and end every kind of object that the library tracks. Prints the
 * process's memory after the first million, and at the end. */
#include "program.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CALLS = 10000000,
    CALLS_PER_STEP = 10,
    STEPS_PER_BATCH = 500,
    BATCHES = CALLS / CALLS_PER_STEP / STEPS_PER_BATCH
};

static void print_memory(const char *when)
{
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(text, sizeof text, file))
        fail("cannot read /proc/self/statm");
    fclose(file);
    char *rest = NULL;
    long mapped = strtol(text, &rest, 10);
    long resident = strtol(rest, NULL, 10);
    printf("mapped_%s=%ld\nresident_%s=%ld\n", when, mapped * getpagesize(), when,
           resident * getpagesize());
}

/* CALLS_PER_STEP calls. */
static void take_step(struct shadow_buffer total, CUstream stream, uint32_t step)
{
    CUstream brief = stream_new(CU_STREAM_DEFAULT);
    struct shadow_buffer temporary = buffer_new(1 + step % 29);
    set(temporary, step);
    mix(total, temporary, stream);
    upload(temporary, step, SMALL);
    mix(temporary, temporary, brief);
    MUST(cuStreamSynchronize(brief));
    MUST(cuStreamDestroy(brief));
    buffer_free(temporary);
    mix(total, total, stream);
}

static void *run_batch(void *unused)
{
    CUstream stream = stream_new(CU_STREAM_DEFAULT);
    struct shadow_buffer total = buffer_ready(SMALL);
    for (uint32_t step = 0; step < STEPS_PER_BATCH; step++)
        take_step(total, stream, step);
    verify(total);
    buffer_free(total);
    MUST(cuStreamDestroy(stream));
    return unused;
}

static void *run_batch_elsewhere(void *unused)
{
    struct gpu_context gpu = gpu_create(0);
    run_batch(NULL);
    MUST(cuCtxDestroy(gpu.context));
    return unused;
}

void soak(void)
{
    gpu_retain(0);
    for (int batch = 0; batch < BATCHES; batch++) {
        pthread_t thread;
        if (batch == BATCHES / 10)
            print_memory("early");
        if (batch % 4)
            run_batch(NULL);
        else if (pthread_create(&thread, NULL, run_batch_elsewhere, NULL) ||
                 pthread_join(thread, NULL))
            fail("cannot start a thread");
    }
    print_memory("late");
}
