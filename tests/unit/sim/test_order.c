/* What is ordered always is, and what is not gets reordered. */
#include "context_fixture.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum {
    SEEDS = 20,
    ALL_SMS = 8
};

static const struct {
    CUstream *first, *second;
    bool ordered;
} pairs[] = {
    {&f.blocking[0], &f.blocking[0], true},
    {&f.blocking[0], &(CUstream){CU_STREAM_LEGACY}, true},
    {&(CUstream){CU_STREAM_LEGACY}, &f.blocking[0], true},
    {&(CUstream){CU_STREAM_PER_THREAD}, &(CUstream){CU_STREAM_LEGACY}, true},
    {&f.blocking[0], &f.blocking[1], false},
    {&f.blocking[0], &(CUstream){CU_STREAM_PER_THREAD}, false},
    {&f.non_blocking[0], &(CUstream){CU_STREAM_LEGACY}, false},
    {&(CUstream){CU_STREAM_LEGACY}, &f.non_blocking[0], false},
};

static bool runs_in_order(int pair, uint64_t seed, enum sim_policy policy)
{
    fixture_start(seed, policy);
    store(*pairs[pair].first, f.x, 1);
    move(*pairs[pair].second, f.y, f.x);
    OK(cuCtxSynchronize());
    return peek(f.y) == 1;
}

START_TEST(pairs_of_streams)
{
    ck_assert(runs_in_order(_i, 0, SIM_NEWEST) == pairs[_i].ordered);
    ck_assert(runs_in_order(_i, 0, SIM_EAGER));
    for (enum sim_policy policy = SIM_LAZY; policy <= SIM_SEEDED; policy += SIM_SEEDED) {
        int in_order = 0;
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            bool once = runs_in_order(_i, seed, policy);
            ck_assert(once == runs_in_order(_i, seed, policy));
            in_order += once;
        }
        ck_assert_int_gt(in_order, 0);
        ck_assert((in_order == SEEDS) == pairs[_i].ordered);
    }
}

START_TEST(wait_runs_only_what_it_covers)
{
    store(f.blocking[0], f.x, 1);
    OK(cuEventRecord(f.event, f.blocking[0]));
    store(f.blocking[0], f.x, 2);
    store(f.blocking[1], f.y, 1);
    ck_assert_uint_eq(peek(f.x), 0);
    OK(cuEventSynchronize(f.event));
    ck_assert_uint_eq(peek(f.x), 1);
    OK(cuStreamSynchronize(f.blocking[0]));
    OK(cuStreamSynchronize(f.blocking[0]));
    ck_assert_uint_eq(peek(f.y), 0);
    ck_assert_uint_eq(sim_count(SIM_HOST_WAITS), 2);
}

START_TEST(legacy_synchronise_covers_blocking_streams_alone)
{
    store(f.blocking[0], f.x, 1);
    OK(cuStreamDestroy(f.blocking[0]));
    store(f.non_blocking[0], f.y, 1);
    OK(cuStreamSynchronize(NULL));
    ck_assert_uint_eq(peek(f.x), 1);
    ck_assert_uint_eq(peek(f.y), 0);
}

START_TEST(stream_waits_for_the_record_of_the_moment)
{
    store(f.non_blocking[0], f.x, 1);
    OK(cuEventRecord(f.event, f.non_blocking[0]));
    OK(cuStreamWaitEvent(f.non_blocking[1], f.event, 0));
    store(f.non_blocking[0], f.x, 2);
    OK(cuEventRecord(f.event, f.non_blocking[0]));
    move(f.non_blocking[1], f.y, f.x);
    OK(cuStreamSynchronize(f.non_blocking[1]));
    ck_assert_uint_eq(peek(f.y), 1);
}

START_TEST(queries_make_progress_in_the_end)
{
    CUstream asked = _i ? NULL : f.blocking[0];
    store(f.blocking[0], f.x, 1);
    for (int i = 0; i < 3; i++)
        RETURNS(cuStreamQuery(asked), CUDA_ERROR_NOT_READY);
    OK(cuStreamQuery(asked));
    ck_assert_uint_eq(peek(f.x), 1);
    ck_assert_uint_eq(sim_count(SIM_HOST_WAITS), 0);
}

START_TEST(polling_kernel_is_released_by_another_stream)
{
    poll_flag(f.non_blocking[0], f.x, ALL_SMS - 1);
    store(f.non_blocking[1], f.x, 1);
    OK(cuStreamSynchronize(f.non_blocking[0]));
}

START_TEST(memset_needs_no_sm)
{
    poll_flag(f.non_blocking[0], f.x, ALL_SMS);
    sim_progress();
    OK(cuMemsetD32(f.x, 1, 1));
    OK(cuCtxSynchronize());
}

START_TEST(kernel_without_an_sm_deadlocks)
{
    poll_flag(f.non_blocking[0], f.x, ALL_SMS);
    sim_progress();
    store(NULL, f.x, 1);
    sim_set(SIM_DEADLOCK_MS, 10);
    cuCtxSynchronize();
}

static void *raise_flag_later(void *flag)
{
    usleep(50000);
    __atomic_store_n((uint32_t *)flag, 1, __ATOMIC_RELEASE);
    return NULL;
}

START_TEST(another_thread_may_release_a_wait)
{
    CUdeviceptr flag = pinned_word();
    OK(cuStreamWaitValue32(NULL, flag, 1, CU_STREAM_WAIT_VALUE_GEQ));
    OK(cuStreamWriteValue32(NULL, f.x, 7, 0));
    sim_set(SIM_DEADLOCK_MS, 30000);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, raise_flag_later, (void *)flag), 0);
    OK(cuCtxSynchronize());
    ck_assert_uint_eq(peek(f.x), 7);
    pthread_join(thread, NULL);
}

static void take(void *semaphore)
{
    sem_wait(semaphore);
}

START_TEST(host_function_holds_its_stream_and_not_the_caller)
{
    sem_t gate;
    sem_init(&gate, 0, 0);
    OK(cuLaunchHostFunc(f.blocking[0], take, &gate));
    store(f.blocking[0], f.x, 1);
    sim_progress();
    ck_assert_uint_eq(peek(f.x), 0);
    sem_post(&gate);
    OK(cuCtxSynchronize());
    ck_assert_uint_eq(peek(f.x), 1);
}

START_TEST(fault_is_late_and_sticky_until_a_reset)
{
    store(NULL, f.x + sizeof(uint32_t), 1);
    store(NULL, f.y, 1);
    RETURNS(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    ck_assert_uint_eq(peek(f.y), 0);
    RETURNS(cuMemAlloc(&f.x, 1), CUDA_ERROR_ILLEGAL_ADDRESS);
    unsigned long long ids[2];
    CUcontext again;
    OK(cuCtxGetId(f.context, &ids[0]));
    OK(cuDevicePrimaryCtxReset(0));
    RETURNS(cuMemAlloc(&f.x, 1), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    OK(cuDevicePrimaryCtxRetain(&again, 0));
    OK(cuCtxGetId(again, &ids[1]));
    ck_assert(again == f.context && ids[0] != ids[1]);
    OK(cuMemAlloc(&f.x, 1));
}

START_TEST(blocking_stream_is_not_behind_later_legacy_work)
{
    store(f.blocking[0], f.x, 1);
    poll_flag(NULL, f.y, 1);
    RETURNS(cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, f.blocking[0], NULL, NULL),
            CUDA_ERROR_INVALID_HANDLE);
    OK(cuStreamSynchronize(f.blocking[0]));
    OK(cuStreamQuery(f.blocking[0]));
    OK(cuStreamQuery(f.blocking[1]));
}

START_TEST(event_in_an_idle_stream_is_complete_at_once)
{
    CUevent untimed;
    poll_flag(f.blocking[1], f.y, 1);
    OK(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
    OK(cuEventRecord(untimed, f.blocking[0]));
    OK(cuEventQuery(untimed));
}

void add_order_tests(TCase *tests)
{
    tcase_add_test(tests, blocking_stream_is_not_behind_later_legacy_work);
    tcase_add_test(tests, event_in_an_idle_stream_is_complete_at_once);
    tcase_add_loop_test(tests, pairs_of_streams, 0, COUNT(pairs));
    tcase_add_test(tests, wait_runs_only_what_it_covers);
    tcase_add_test(tests, legacy_synchronise_covers_blocking_streams_alone);
    tcase_add_test(tests, stream_waits_for_the_record_of_the_moment);
    tcase_add_loop_test(tests, queries_make_progress_in_the_end, 0, 2);
    tcase_add_test(tests, polling_kernel_is_released_by_another_stream);
    tcase_add_test(tests, memset_needs_no_sm);
    tcase_add_exit_test(tests, kernel_without_an_sm_deadlocks, SIM_EXIT_DEADLOCK);
    tcase_add_test(tests, another_thread_may_release_a_wait);
    tcase_add_test(tests, host_function_holds_its_stream_and_not_the_caller);
    tcase_add_test(tests, fault_is_late_and_sticky_until_a_reset);
}
