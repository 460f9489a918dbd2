/* Driver calls that also do their work on the host, in program order. A program without races must
 * find the same on the device. Every failure ends the process. */
#ifndef TESTS_FAULTS_SHADOW_H
#define TESTS_FAULTS_SHADOW_H

#include "sim/sim.h"

#include <cuda.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MUST(call) must(call, #call, __FILE__, __LINE__)

enum {
    SMALL = 16 /* words */
};

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void must(CUresult result, const char *call, const char *file, int line);

/* A context with the kernel loaded. Each of these makes it current. */
struct gpu_context {
    CUcontext context;
    CUfunction mix;
};
void gpu_register(void);
struct gpu_context gpu_retain(CUdevice device);
struct gpu_context gpu_create(CUdevice device);
void gpu_use(struct gpu_context gpu);

CUstream stream_new(unsigned flags);

struct shadow_buffer {
    CUdeviceptr address;
    size_t words;
    uint32_t *expected;
};

/* The simulated driver gives zeros, which is what it is expected to hold. */
struct shadow_buffer buffer_new(size_t words);
/* Cleared, and waited for. */
struct shadow_buffer buffer_ready(size_t words);
void buffer_free(struct shadow_buffer buffer);

/* Checked to be zero, and then given words that are not. */
struct shadow_buffer pinned_new(size_t words, unsigned flags);
void pinned_free(struct shadow_buffer buffer);

/* Blocking calls in the legacy stream. An upload repeats after `period` words. */
void set(struct shadow_buffer buffer, uint32_t value);
void set_rows(struct shadow_buffer buffer, size_t first, size_t pitch, size_t width, size_t height);
void upload(struct shadow_buffer buffer, uint32_t seed, size_t period);
void upload_words(struct shadow_buffer buffer, const uint32_t *words);

/* A kernel whose result depends on its place among all other work on both buffers. */
void mix(struct shadow_buffer into, struct shadow_buffer from, CUstream stream);

/* The entry point that this thread's set() or mix() is in, or "". */
const char *call_in_progress(void);

/* The nth mix from now faults. Once it is launched, being told so ends the process as a success. */
void mix_fault_at(unsigned nth);
bool mix_has_faulted(void);

/* Reads the buffer by a blocking copy, or in a stream that is then synchronised. */
void verify(struct shadow_buffer buffer);
void verify_in(struct shadow_buffer buffer, CUstream stream);

#endif
