#include "shadow.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* cuda.h names a different version of it in each toolkit. */
CUresult create_context(CUcontext *, unsigned, CUdevice) __asm__("cuCtxCreate_v2");

void __lsan_ignore_object(const void *) __attribute__((weak));

static _Thread_local CUfunction mix_function;
static _Thread_local unsigned mixes_to_fault;
static _Thread_local bool faulted;
static _Thread_local const char *in_progress = "";

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _exit(EXIT_FAILURE);
}

void must(CUresult result, const char *call, const char *file, int line)
{
    if (result == CUDA_ERROR_ILLEGAL_ADDRESS && faulted) {
        puts("at a fault");
        _exit(EXIT_SUCCESS);
    }
    if (result != CUDA_SUCCESS)
        fail("%s:%d: %s returned %d", strrchr(file, '/') + 1, line, call, (int)result);
}

static uint32_t *host_words(size_t words)
{
    uint32_t *memory = calloc(words, sizeof *memory);
    if (!memory)
        fail("out of host memory");
    if (__lsan_ignore_object)
        __lsan_ignore_object(memory); /* workloads end with their buffers alive */
    return memory;
}

static void mix_words(uint32_t *into, const uint32_t *from, size_t words)
{
    for (size_t i = 0; i < words; i++)
        into[i] = into[i] * 31 + from[i] + 1;
}

static enum sim_step mix_body(struct sim_launch *launch)
{
    size_t words = SIM_PARAMETER(launch, 2, uint32_t);
    size_t bytes = words * sizeof(uint32_t);
    if (!words)
        return SIM_FAULT;
    mix_words(sim_memory(SIM_PARAMETER(launch, 0, uint64_t), bytes),
              sim_memory(SIM_PARAMETER(launch, 1, uint64_t), bytes), words);
    return SIM_DONE;
}

void gpu_register(void)
{
    sim_register_kernel(&(struct sim_kernel){"mix", mix_body, {8, 8, 4}});
}

void gpu_use(struct gpu_context gpu)
{
    MUST(cuCtxSetCurrent(gpu.context));
    mix_function = gpu.mix;
}

static struct gpu_context load(CUcontext context)
{
    CUmodule module = NULL;
    MUST(cuCtxSetCurrent(context));
    MUST(cuModuleLoadData(&module, "any image"));
    MUST(cuModuleGetFunction(&mix_function, module, "mix"));
    return (struct gpu_context){context, mix_function};
}

struct gpu_context gpu_retain(CUdevice device)
{
    CUcontext context = NULL;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, device));
    return load(context);
}

struct gpu_context gpu_create(CUdevice device)
{
    CUcontext context = NULL;
    MUST(cuInit(0));
    MUST(create_context(&context, 0, device));
    MUST(cuCtxPopCurrent(NULL));
    return load(context);
}

CUstream stream_new(unsigned flags)
{
    CUstream stream = NULL;
    in_progress = "cuStreamCreate";
    MUST(cuStreamCreate(&stream, flags));
    in_progress = "";
    return stream;
}

static size_t bytes_of(struct shadow_buffer buffer)
{
    return buffer.words * sizeof *buffer.expected;
}

struct shadow_buffer buffer_new(size_t words)
{
    struct shadow_buffer buffer = {0, words, host_words(words)};
    MUST(cuMemAlloc(&buffer.address, bytes_of(buffer)));
    return buffer;
}

struct shadow_buffer buffer_ready(size_t words)
{
    struct shadow_buffer buffer = buffer_new(words);
    set(buffer, 0);
    verify(buffer);
    return buffer;
}

void buffer_free(struct shadow_buffer buffer)
{
    MUST(cuMemFree(buffer.address));
    free(buffer.expected);
}

struct shadow_buffer pinned_new(size_t words, unsigned flags)
{
    struct shadow_buffer buffer = {0, words, host_words(words)};
    uint32_t *memory = NULL;
    MUST(cuMemHostAlloc((void **)&memory, bytes_of(buffer), flags));
    if (memcmp(memory, buffer.expected, bytes_of(buffer)) != 0)
        fail("a new pinned block is not zero");
    memset(buffer.expected, (int)(words | 1), bytes_of(buffer));
    buffer.address = (uintptr_t)memcpy(memory, buffer.expected, bytes_of(buffer));
    return buffer;
}

void pinned_free(struct shadow_buffer buffer)
{
    MUST(cuMemFreeHost((void *)buffer.address));
    free(buffer.expected);
}

void set(struct shadow_buffer buffer, uint32_t value)
{
    in_progress = "cuMemsetD32_v2";
    MUST(cuMemsetD32(buffer.address, value, buffer.words));
    in_progress = "";
    for (size_t i = 0; i < buffer.words; i++)
        buffer.expected[i] = value;
}

void set_rows(struct shadow_buffer buffer, size_t first, size_t pitch, size_t width, size_t height)
{
    const size_t word = sizeof *buffer.expected;
    const unsigned char value = 0xa5;
    MUST(cuMemsetD2D8(buffer.address + first * word, pitch * word, value, width * word, height));
    for (size_t row = 0; row < height; row++)
        memset(buffer.expected + first + row * pitch, value, width * word);
}

void upload_words(struct shadow_buffer buffer, const uint32_t *words)
{
    MUST(cuMemcpyHtoD(buffer.address, words, bytes_of(buffer)));
    memcpy(buffer.expected, words, bytes_of(buffer));
}

void upload(struct shadow_buffer buffer, uint32_t seed, size_t period)
{
    uint32_t *source = host_words(buffer.words);
    for (size_t i = 0; i < buffer.words; i++)
        source[i] = (seed + (uint32_t)(i % period)) * 2654435761U;
    upload_words(buffer, source);
    explicit_bzero(source, bytes_of(buffer));
    free(source);
}

void mix(struct shadow_buffer into, struct shadow_buffer from, CUstream stream)
{
    uint32_t words = (uint32_t)(into.words < from.words ? into.words : from.words);
    mix_words(into.expected, from.expected, words);
    if (mixes_to_fault && --mixes_to_fault == 0) {
        faulted = true;
        words = 0;
    }
    void *parameters[] = {&into.address, &from.address, &words};
    in_progress = "cuLaunchKernel";
    MUST(cuLaunchKernel(mix_function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL));
    in_progress = "";
}

const char *call_in_progress(void)
{
    return in_progress;
}

void mix_fault_at(unsigned nth)
{
    mixes_to_fault = nth;
}

bool mix_has_faulted(void)
{
    return faulted;
}

static void compare(struct shadow_buffer buffer, uint32_t *found)
{
    for (size_t i = 0; i < buffer.words; i++)
        if (found[i] != buffer.expected[i])
            fail("word %zu of %zu is %#x, not %#x", i, buffer.words, found[i], buffer.expected[i]);
    free(found);
}

void verify(struct shadow_buffer buffer)
{
    uint32_t *found = host_words(buffer.words);
    MUST(cuMemcpyDtoH(found, buffer.address, bytes_of(buffer)));
    compare(buffer, found);
}

void verify_in(struct shadow_buffer buffer, CUstream stream)
{
    uint32_t *found = host_words(buffer.words);
    MUST(cuMemcpyDtoHAsync(found, buffer.address, bytes_of(buffer), stream));
    MUST(cuStreamSynchronize(stream));
    compare(buffer, found);
}
