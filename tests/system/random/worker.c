#include "system/random/worker.h"

#include "system/random/generate.h"
#include "system/random/machine.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAGING_WARM_UP = 256 << 10,
    GPU_READBACKS = 300,
    SIM_READBACKS = 80 /* the simulated device is lazy, so the library polls each to its limit */
};

/* A thread that makes one step at a time for the main one. */
struct helper {
    pthread_t thread;
    sem_t start, done;
    struct executor *machine;
    const struct program_step *step; /* NULL to end */
};

static void *help(void *pointer)
{
    struct helper *helper = pointer;
    while (sem_wait(&helper->start) == 0 && helper->step) {
        machine_perform(helper->machine, helper->step);
        sem_post(&helper->done);
    }
    return NULL;
}

static void hand_over(struct helper *helper, struct executor *machine,
                      const struct program_step *step)
{
    if (!helper->machine) {
        helper->machine = machine;
        MUST(sem_init(&helper->start, 0, 0));
        MUST(sem_init(&helper->done, 0, 0));
        MUST(pthread_create(&helper->thread, NULL, help, helper));
    }
    helper->step = step;
    MUST(sem_post(&helper->start));
    MUST(step ? sem_wait(&helper->done) : pthread_join(helper->thread, NULL));
    if (!step)
        *helper = (struct helper){0};
}

static bool has_shared; /* programs that share have no replicas */

static void take_step(struct executor *machine, struct helper *helpers,
                      const struct program_step *step)
{
    if (step->kind == STEP_HOST_COPY && !(machine->program->features & WITH_REPLICAS))
        fputs(MARK_HOST_COPY, stderr);
    if (step->thread == 0)
        machine_perform(machine, step);
    else
        hand_over(&helpers[step->thread], machine, step);
    if (step->kind == STEP_END_THREAD) {
        hand_over(&helpers[step->thread], machine, NULL);
        fputs(MARK_THREAD_ENDED, stderr);
    }
    if (step_shares(step)) {
        has_shared = true;
        fputs(MARK_SHARED, stderr);
    }
}

static word run(const struct program *program, bool marks_steps)
{
    struct executor machine = {.program = program};
    struct helper helpers[THREADS_MAX] = {0};
    machine_start(&machine);
    if (marks_steps)
        fputs(has_shared ? STEPS_BEGIN MARK_SHARED : STEPS_BEGIN, stderr);
    for (unsigned i = 0; i < program->step_count; i++)
        take_step(&machine, helpers, &program->steps[i]);
    if (marks_steps)
        fputs(STEPS_END, stderr);
    machine_finish(&machine);
    for (size_t i = 0; i < THREADS_MAX; i++)
        if (helpers[i].machine)
            hand_over(&helpers[i], &machine, NULL);
    return machine.codes;
}

static void *run_replica(void *program)
{
    run(program, false);
    return NULL;
}

/* The copies share nothing, and each other's barriers can only add to their order. */
static word run_with_replicas(struct program *program)
{
    pthread_t others[THREADS_MAX];
    size_t count = program->features & WITH_REPLICAS ? THREADS_MAX : 0;
    for (size_t i = 0; i < count; i++)
        MUST(pthread_create(&others[i], NULL, run_replica, program));
    word codes = run(program, true);
    for (size_t i = 0; i < count; i++)
        MUST(pthread_join(others[i], NULL));
    return codes;
}

/* The library starts to use its mailbox only after many read-backs. The word stays allocated, which
 * spares the driver from mapping and unmapping a page for each program. */
static void warm_up_readbacks(word count)
{
    word *x = device_words(1);
    for (word round = 0; round < count; round++) {
        LAUNCH(store, NULL, .dst = x, .value = round);
        EXPECT_EQ(download(x), round);
    }
}

/* The library pins its staging only after several times its size has been copied. */
static void warm_up_staging(void)
{
    static unsigned char host[STAGING_WARM_UP];
    void *memory = NULL;
    MUST(cudaMalloc(&memory, sizeof host));
    MUST(cudaMemcpy(host, memory, sizeof host, cudaMemcpyDeviceToHost));
    MUST(cudaFree(memory));
}

/* A load waits for running kernels, so no program may be left to cause one. */
static void start_devices(int count)
{
    if (count > 1) {
        use_device(1);
        load_kernels();
    }
    use_device(0);
    instruments_start();
}

int main(int argc, char **argv)
{
    if (argc != 5 && argc != 6) {
        fprintf(stderr, "usage: %s sim|gpu FIRST COUNT CONTRACT [STEPS]\n", argv[0]);
        return 2;
    }
    bool gpu = strcmp(argv[1], "gpu") == 0;
    uint64_t first = strtoull(argv[2], NULL, 0);
    uint64_t count = strtoull(argv[3], NULL, 0);
    uint64_t contract = strtoull(argv[4], NULL, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    kernels_register();
    start_devices(gpu ? 1 : batch_devices(first));
    if (first / batch_size(gpu) % 2 == 0)
        warm_up_readbacks(gpu ? GPU_READBACKS : SIM_READBACKS);
    if (first / batch_size(gpu) % 3 != 2)
        warm_up_staging();

    for (uint64_t i = 0; i < count; i++) {
        struct program program;
        program_generate(&program, first + i, gpu);
        if (argc == 6)
            program_keep(&program, strtoull(argv[5], NULL, 0));
        word codes = program.contract >= contract ? run_with_replicas(&program) : 0;
        if (program.contract >= contract)
            printf(RESULT_LINE, program.seed, codes);
    }
    fprintf(stderr, MARK_LAUNCHES "%" PRIu64 "\n", launches_made());
    return 0;
}
