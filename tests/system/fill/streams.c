/* Streams, contexts and threads. */
#include "device.h"
#include "harness/fill_cases.h"

#include <asyncfill/asyncfill.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

/* No memset of the driver's can write this in one call. */
static const unsigned triple[3] = {11, 22, 33};

static void check_triples(const void *memory, size_t count)
{
    const unsigned char *bytes = device_read(memory, count * sizeof triple);
    for (size_t i = 0; i < count; i++)
        ck_assert_msg(memcmp(bytes + i * sizeof triple, triple, sizeof triple) == 0, "element %zu",
                      i);
}

static const struct {
    unsigned flags;
    bool same_stream, prepared;
} pollers[] = {
    {CU_STREAM_DEFAULT, false, false},
    {CU_STREAM_NON_BLOCKING, true, false},
    {CU_STREAM_NON_BLOCKING, false, true},
    {CU_STREAM_NON_BLOCKING, false, false}, /* seen only by cuCtxRecordEvent */
};

/* If the call held the host, or loaded a module, the kernel would give up before seeing a change.
 */
START_TEST(first_fill_while_a_kernel_polls)
{
    unsigned *words = device_allocate(MEMORY_DEVICE, 100 * sizeof triple);
    unsigned *flag = device_allocate(MEMORY_DEVICE, sizeof *flag);
    CUstream polling = device_stream(pollers[_i].flags);
    CUstream other = device_stream(CU_STREAM_NON_BLOCKING);
    if (pollers[_i].prepared)
        OK(asyncfill_fill_prepare(other));

    const unsigned *seen = device_start_polling(flag, polling);
    OK(asyncfill_fill(words, triple, sizeof triple, 100,
                      pollers[_i].same_stream ? polling : other));
    OK(asyncfill_fill(flag, triple, sizeof *triple, 1, other));
    ck_assert_uint_eq(*(const unsigned *)device_read(seen, sizeof *seen), *triple);
    check_triples(words, 100);
}

struct worker {
    pthread_t thread;
    void *dst;
    CUstream stream, current_at_start;
    int status;
    CUcontext context_after;
};

static void *fill_with_no_context(void *argument)
{
    struct worker *worker = argument;
    worker->current_at_start = asyncfill_stream_get();
    asyncfill_stream_set(worker->stream);
    worker->status =
        asyncfill_fill(worker->dst, triple, sizeof triple, 50, ASYNCFILL_STREAM_CURRENT);
    CU(cuCtxGetCurrent)(&worker->context_after);
    return NULL;
}

START_TEST(threads_race_to_the_first_fill_in_their_own_streams)
{
    struct worker workers[8];
    for (size_t i = 0; i < 8; i++)
        workers[i] = (struct worker){.dst = device_allocate(MEMORY_DEVICE, 50 * sizeof triple),
                                     .stream = device_stream(CU_STREAM_NON_BLOCKING)};
    asyncfill_stream_set(workers[0].stream);
    asyncfill_stream_set(ASYNCFILL_STREAM_CURRENT);
    for (size_t i = 0; i < 8; i++)
        OK(pthread_create(&workers[i].thread, NULL, fill_with_no_context, &workers[i]));
    for (size_t i = 0; i < 8; i++) {
        OK(pthread_join(workers[i].thread, NULL));
        OK(workers[i].status);
        ck_assert_ptr_null(workers[i].current_at_start);
        ck_assert_ptr_null(workers[i].context_after);
        check_triples(workers[i].dst, 50);
    }
    ck_assert_ptr_eq(asyncfill_stream_get(), workers[0].stream);
    asyncfill_stream_set(NULL);
}

static void *wait_at_barrier(void *barrier)
{
    pthread_barrier_wait(barrier);
    return NULL;
}

/* A second thread might be capturing, so the library may not look at the whole context. */
START_TEST(a_threaded_program_releases_a_polling_kernel_with_its_first_fill)
{
    pthread_barrier_t barrier;
    pthread_t bystander;
    OK(pthread_barrier_init(&barrier, NULL, 2));
    OK(pthread_create(&bystander, NULL, wait_at_barrier, &barrier));
    unsigned *words = device_allocate(MEMORY_DEVICE, sizeof triple);
    CUstream other = device_stream(CU_STREAM_NON_BLOCKING);
    const unsigned *seen = device_start_polling(words, device_stream(CU_STREAM_NON_BLOCKING));
    OK(asyncfill_fill(words, triple, sizeof triple, 1, other));
    pthread_barrier_wait(&barrier);
    OK(pthread_join(bystander, NULL));
    ck_assert_uint_eq(*(const unsigned *)device_read(seen, sizeof *seen), *triple);
}

START_TEST(a_first_fill_spares_the_capture_of_another_thread)
{
    struct worker worker = {.dst = device_allocate(MEMORY_DEVICE, 50 * sizeof triple),
                            .stream = device_stream(CU_STREAM_NON_BLOCKING)};
    CUstream capturing = device_stream(_i ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT);
    OK(CU(cuStreamBeginCapture)(capturing, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(pthread_create(&worker.thread, NULL, fill_with_no_context, &worker));
    OK(pthread_join(worker.thread, NULL));
    CUgraph graph = NULL;
    OK(CU(cuStreamEndCapture)(capturing, &graph));
    OK(worker.status);
    check_triples(worker.dst, 50);
}

/* With no context current, the fill goes to the primary context of the memory's device. */
START_TEST(every_device_across_a_reset)
{
    int devices = 0;
    OK(CU(cuDeviceGetCount)(&devices));
    for (int round = 0; round < 2 * devices; round++) {
        CUcontext primary = NULL;
        OK(CU(cuDevicePrimaryCtxRetain)(&primary, round / 2));
        OK(CU(cuCtxSetCurrent)(primary));
        void *dst = device_allocate(MEMORY_DEVICE, 50 * sizeof triple);
        OK(CU(cuCtxSetCurrent)(NULL));
        OK(asyncfill_fill(dst, triple, sizeof triple, 25, NULL));
        OK(asyncfill_fill((char *)dst + 25 * sizeof triple, triple, sizeof triple, 25, NULL));
        OK(CU(cuCtxSetCurrent)(primary));
        check_triples(dst, 50);
        OK(CU(cuDevicePrimaryCtxReset)(round / 2));
    }
}

void add_stream_tests(Suite *suite)
{
    TCase *streams = device_case(suite, "streams");
    tcase_add_test(streams, threads_race_to_the_first_fill_in_their_own_streams);
    tcase_add_loop_test(streams, a_first_fill_spares_the_capture_of_another_thread, 0, 2);
    tcase_add_test(streams, every_device_across_a_reset);

    /* Tools that run one kernel at a time need CK_EXCLUDE_TAGS=concurrent. */
    TCase *polling = device_case(suite, "polling");
    tcase_set_tags(polling, "concurrent");
    tcase_add_test(polling, a_threaded_program_releases_a_polling_kernel_with_its_first_fill);
    /* That call is made only by a lone thread, and qemu adds one. Each is a link of the folder. */
    struct stat tasks;
    bool sees_all = stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3 &&
                    dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxRecordEvent");
    tcase_add_loop_test(polling, first_fill_while_a_kernel_polls, 0, sees_all ? 4 : 3);
}
