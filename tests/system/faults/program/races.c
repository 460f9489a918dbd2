/* Two threads that leave each other alone by CUDA's rules, but meet inside the library: it uses
 * streams and contexts that a call does not name, and keeps state that a second thread changes. */
#include "program.h"

static struct gpu_context gpu;
static CUstream stream;

static void destroy_stream(void)
{
    gpu_use(gpu);
    MUST(cuStreamDestroy(stream));
    stream_new(CU_STREAM_NON_BLOCKING); /* takes the handle */
}

/* The writes are routed to the stream of the buffer's last user. */
static void stream_ends(void)
{
    sweep_pause();
    gpu = gpu_retain(0);
    stream = stream_new(CU_STREAM_DEFAULT);
    CUstream other = stream_new(CU_STREAM_DEFAULT);
    struct shadow_buffer totals[] = {buffer_ready(SMALL), buffer_ready(SMALL)};
    struct shadow_buffer input = buffer_ready(SMALL);
    mix(totals[0], input, stream);
    sweep_resume();
    set(input, 1);
    upload(input, 2, SMALL);
    mix(totals[1], input, other);
    verify_in(totals[0], other);
    second_thread_run();
    verify(totals[1]);
}

/* A kept block, a dropped barrier, and a skipped wait. */
static void leave_much_undone(void)
{
    CUstream streams[] = {stream_new(CU_STREAM_DEFAULT), stream_new(CU_STREAM_DEFAULT)};
    struct shadow_buffer total = buffer_ready(SMALL);
    struct shadow_buffer input = buffer_ready(SMALL);
    buffer_free(buffer_ready(SMALL));
    mix(total, total, streams[0]);
    mix(input, input, streams[1]);
    upload(input, 1, SMALL);
}

static void do_nothing(void *unused)
{
    (void)unused;
}

/* Calls that pay debts, restore barriers and release blocks in every context. */
static void tidy_up_elsewhere(struct gpu_context home)
{
    CUdeviceptr too_much = 0;
    gpu_use(home);
    sweep_resume();
    MUST(cuLaunchHostFunc(NULL, do_nothing, NULL));
    cuCtxDisablePeerAccess(home.context);
    cuMemAlloc(&too_much, (size_t)1 << 40);
    second_thread_run();
    verify(buffer_ready(SMALL));
}

static void destroy_context(void)
{
    MUST(cuCtxDestroy(gpu.context));
}

static void context_ends(void)
{
    sweep_pause();
    struct gpu_context home = gpu_retain(0);
    gpu = gpu_create(0);
    leave_much_undone();
    tidy_up_elsewhere(home);
}

static void release_device(void)
{
    MUST(cuDevicePrimaryCtxRelease(1));
}

static void reset_device(void)
{
    MUST(cuDevicePrimaryCtxReset(1));
}

static void device_ends(void)
{
    sweep_pause();
    struct gpu_context home = gpu_retain(0);
    gpu_retain(1);
    leave_much_undone();
    tidy_up_elsewhere(home);
}

/* The workers serve every context, and a pinned free waits for each. */
static void staged_beside_a_reset(void)
{
    sweep_pause();
    gpu_retain(1);
    pinned_free(pinned_new(SMALL, 0));
    gpu_retain(0);
    warm_up_staging();
    struct shadow_buffer buffer = buffer_new(STAGED_LEAST);
    sweep_resume();
    pinned_free(pinned_new(SMALL, 0));
    verify(buffer);
}

static struct shadow_buffer contested;

static void overwrite_contested(void)
{
    gpu_use(gpu);
    MUST(cuMemsetD32Async(contested.address, 1, contested.words, stream));
}

/* Work in one stream comes wholly before a copy there, or wholly after it. */
static void staged_copy_is_whole(void)
{
    uint32_t found[STAGED_LEAST];
    sweep_pause();
    gpu = gpu_retain(0);
    stream = stream_new(CU_STREAM_NON_BLOCKING);
    warm_up_staging();
    contested = buffer_ready(STAGED_LEAST);
    sweep_resume();
    MUST(cuMemcpyDtoHAsync(found, contested.address, sizeof found, stream));
    second_thread_run();
    if (found[0] != found[STAGED_LEAST - 1])
        fail("another thread's work came in the middle of a copy");
}

static void retain_device(void)
{
    gpu_retain(0);
    struct shadow_buffer buffer = buffer_new(SMALL);
    upload(buffer, 1, SMALL);
    second_thread_wait();
    mix(buffer, buffer, NULL);
    verify(buffer);
}

/* The other thread gets the same handle, whether or not the context has ended in between. */
static void device_changes_hands(void)
{
    sweep_pause();
    gpu_retain(0);
    leave_much_undone();
    sweep_resume();
    MUST(cuDevicePrimaryCtxRelease(0));
}

static void capture(void)
{
    CUgraph graph = NULL;
    gpu_use(gpu);
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    second_thread_wait();
    MUST(cuStreamEndCapture(stream, &graph));
}

/* None of these calls is forbidden beside a capture, but some that the library makes would be. */
static void capture_begins(void)
{
    sweep_pause();
    gpu = gpu_retain(0);
    stream = stream_new(CU_STREAM_NON_BLOCKING);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer flag = buffer_ready(1);
    struct shadow_buffer input = buffer_ready(1);
    struct shadow_buffer box = buffer_ready(1024);
    sweep_resume();
    sweep_thin_out();
    for (uint32_t step = 0; step < WARM_UP; step++) {
        set(input, step);
        mix(flag, input, NULL);
        verify(flag);
    }
    for (size_t slice = 0; slice < 5; slice++)
        set_rows(box, slice * 128, 16, 3, 5);
    mix(flag, input, NULL);
    upload(input, 1, 1);
    mix(flag, flag, apart);
    second_thread_run();
}

static struct shadow_buffer sum, addend;

static void launch_twice(void)
{
    mix(sum, addend, stream);
    mix(sum, addend, stream);
}

/* So many that the library stops reading their parameters, and lets repeats pass unseen. */
static void launch_a_great_many(void)
{
    gpu_use(gpu);
    for (int i = 0; i < 600; i++)
        launch_twice();
}

/* The other thread's kernels may be on either side of a barrier or a wait. */
static void launches_race(bool with_wait)
{
    sweep_pause();
    gpu = gpu_retain(0);
    stream = stream_new(CU_STREAM_DEFAULT);
    CUstream own = stream_new(CU_STREAM_DEFAULT);
    struct shadow_buffer other = buffer_ready(SMALL);
    sum = buffer_ready(SMALL);
    addend = buffer_ready(SMALL);
    second_thread_prepare(launch_a_great_many);
    sweep_resume();
    if (with_wait)
        MUST(cuCtxSynchronize());
    else
        set(other, 1);
    second_thread_run();
    MUST(cuMemsetD32Async(other.address, 0, SMALL, own));
    set(addend, 2);
    mix(other, addend, own);
    MUST(cuStreamSynchronize(own));
    verify(sum);
}

static void launches_race_a_barrier(void)
{
    launches_race(false);
}

static void launches_race_a_wait(void)
{
    launches_race(true);
}

static void read_result(void)
{
    gpu_use(gpu);
    verify_in(sum, stream);
}

/* The first upload has told the program that the sum is ready, whatever this thread does next. */
static void result_is_read(void)
{
    sweep_pause();
    gpu = gpu_retain(0);
    stream = stream_new(CU_STREAM_NON_BLOCKING);
    CUstream streams[] = {stream_new(CU_STREAM_DEFAULT), stream_new(CU_STREAM_DEFAULT)};
    struct shadow_buffer other = buffer_ready(SMALL);
    struct shadow_buffer temporary = buffer_ready(SMALL);
    sum = buffer_ready(SMALL);
    mix(sum, sum, streams[0]);
    upload(other, 1, SMALL);
    sweep_resume();
    for (uint32_t step = 0; step < 2; step++) {
        mix(other, temporary, streams[step]);
        upload(temporary, step, SMALL);
    }
    buffer_free(temporary);
    mix(other, other, NULL);
    MUST(cuStreamSynchronize(streams[1]));
    verify(other);
}

const struct fault_workload races[] = {
    {"stream_ends", stream_ends, destroy_stream},
    {"context_ends", context_ends, destroy_context},
    {"device_is_released", device_ends, release_device},
    {"device_is_reset", device_ends, reset_device},
    {"device_changes_hands", device_changes_hands, retain_device},
    {"capture_begins", capture_begins, capture},
    {"launches_race_a_barrier", launches_race_a_barrier, launch_twice},
    {"launches_race_a_wait", launches_race_a_wait, launch_twice},
    {"result_is_read", result_is_read, read_result},
    {"staged_beside_a_reset", staged_beside_a_reset, reset_device},
    {"staged_copy_is_whole", staged_copy_is_whole, overwrite_contested},
    {0},
};
