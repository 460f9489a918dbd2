#include "scenario.h"
#include "system/scenarios/table.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>

enum {
    THREADS_MAX = 32,
    BUSY_ROUNDS = 20
};

void skip(const char *lacking)
{
    printf(SKIPPED_LINE "%s\n", lacking);
}

void expect_wait_kept(void)
{
    word *x = device_words(1);
    const volatile word *earlier_work_done = slow_work(NULL);
    upload(x, 1);
    EXPECT(*earlier_work_done);
    EXPECT_EQ(download(x), 1);
}

void expect_wait_skipped(void)
{
    word *x = device_words(1);
    volatile word *gate = gate_close(NULL);
    upload(x, 1);
    gate_open(gate);
    EXPECT_EQ(download(x), 1);
}

void expect_done(cudaStream_t stream, volatile word *gate)
{
    MUST(cudaStreamSynchronize(stream));
    MUST(cudaStreamQuery(stream));
    gate_open(gate);
}

void fail_a_launch(cudaStream_t stream, word *dst)
{
    EXPECT(launch_grid(KERNEL_store, false, 1, 4096, stream, (struct kernel_args){.dst = dst}));
    cudaGetLastError();
}

void open_a_library(void)
{
    EXPECT(dlopen("libm.so.6", RTLD_NOW));
}

void share(void)
{
    new_event(cudaEventInterprocess | cudaEventDisableTiming);
}

size_t true_size(const void *address)
{
    size_t size = 0;
    return UNHOOKED(cuMemGetAddressRange)(NULL, &size, (CUdeviceptr)address) ? 0 : size;
}

void sync_memops(const void *buffer)
{
    MUST(DRIVER(cuPointerSetAttribute)(&(unsigned){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
                                       (CUdeviceptr)buffer));
}

void warm_up_staging(size_t bytes)
{
    enum {
        COPIES = 12
    };
    unsigned char *host = noise(bytes, 0);
    word *device = device_words(bytes / sizeof(word) + 1);
    for (int i = 0; i < COPIES; i++)
        MUST(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
    MUST(cudaDeviceSynchronize());
}

unsigned char *noise(size_t bytes, unsigned seed)
{
    size_t count = bytes / sizeof(word) + 1;
    word *words = pageable_words(count);
    for (word i = 0; i < count; i++)
        words[i] = (i * i + i + seed) * 2654435761U + (i >> 3);
    return (unsigned char *)words;
}

void busy_without_kernels(word *scratch, cudaStream_t stream)
{
    for (int i = 0; i < (device_is_simulated() ? 1 : BUSY_ROUNDS); i++)
        MUST(cudaMemsetAsync(scratch, i, BUSY_WORDS * sizeof(word), stream));
}

void upload_address(word *dst, const void *address)
{
    MUST(cudaMemcpy(dst, &address, sizeof address, cudaMemcpyHostToDevice));
}

void set_word(void *target)
{
    *(volatile word *)target = 1;
}

struct task {
    pthread_t thread;
    void (*function)(void *);
    void (*numbered)(word);
    void *argument;
    word number;
};

static void *run_task(void *pointer)
{
    struct task *task = pointer;
    if (task->function)
        task->function(task->argument);
    else
        task->numbered(task->number);
    return NULL;
}

void on_another_thread(void (*function)(void *), void *argument)
{
    struct task task = {.function = function, .argument = argument};
    MUST(pthread_create(&task.thread, NULL, run_task, &task));
    MUST(pthread_join(task.thread, NULL));
}

void on_threads(word count, void (*function)(word number))
{
    struct task tasks[THREADS_MAX];
    EXPECT(count <= THREADS_MAX);
    for (word i = 0; i < count; i++) {
        tasks[i] = (struct task){.numbered = function, .number = i};
        MUST(pthread_create(&tasks[i].thread, NULL, run_task, &tasks[i]));
    }
    for (word i = 0; i < count; i++)
        MUST(pthread_join(tasks[i].thread, NULL));
}

CUcontext create_context(void)
{
    /* The name in cuda.h has a different signature in each major release. */
    CUresult (*create)(CUcontext *, unsigned, CUdevice) =
        (CUresult(*)(CUcontext *, unsigned, CUdevice))driver_symbol("cuCtxCreate_v2");
    CUcontext context = NULL;
    MUST(create(&context, 0, 0));
    load_kernels();
    return context;
}

void work_in_another_context(void)
{
    CUcontext first = NULL;
    MUST(DRIVER(cuCtxGetCurrent)(&first));
    create_context();
    slow_work(NULL);
    MUST(DRIVER(cuCtxSetCurrent)(first));
}

word *allocate(size_t bytes)
{
    void *memory = NULL;
    MUST(cudaMalloc(&memory, bytes));
    return memory;
}

int device_attribute(enum cudaDeviceAttr attribute)
{
    int value = 0;
    MUST(cudaDeviceGetAttribute(&value, attribute, 0));
    return value;
}

struct fixture make_fixture(void)
{
    struct fixture fixture = {.first = blocking_stream(), .second = blocking_stream()};
    /* Sizes that are not round keep one allocation from ending where the next begins. */
    fixture.x = device_words(5);
    fixture.seen = device_words(5);
    fixture.other = device_words(5);
    fixture.table = device_words(5);
    return fixture;
}

void clear(word *x)
{
    MUST(cudaMemset(x, 0, sizeof(word)));
}

int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    EXPECT(tasks);
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

void expect_clean_exit(pid_t child)
{
    int status = -1;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    EXPECT_EQ(status, 0);
}

void make_known(enum test_kernel kernel, cudaStream_t stream, struct kernel_args arguments)
{
    for (int i = 0; i < 3; i++)
        MUST(launch_kernel(kernel, false, stream, arguments));
    MUST(cudaStreamSynchronize(stream));
}

void make_instruments_known(cudaStream_t stream)
{
    for (int i = 0; i < 3; i++) {
        volatile word *gate = gate_close(stream);
        slow_work(stream);
        cudaStreamQuery(stream);
        gate_open(gate);
    }
    make_known(KERNEL_nothing, stream, (struct kernel_args){0});
}

void hog_until_set(cudaStream_t stream, const word *flag, word *released)
{
    enum {
        THREADS = 256
    };
    int room = device_attribute(cudaDevAttrMultiProcessorCount) *
               device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
    MUST(launch_grid(KERNEL_poll, false, (unsigned)room / THREADS, THREADS, stream,
                     (struct kernel_args){.dst = released, .src = flag, .value = 1}));
    let_time_pass();
}
