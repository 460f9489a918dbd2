/* Plans and launches a write. Nothing here validates, waits, or knows of hooks; all of it acts in
 * the current context and may be called from any thread. */
#ifndef ASYNCFILL_FILL_FILL_H
#define ASYNCFILL_FILL_FILL_H

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FILL_VALUE_MAX = 4096,
    FILL_JOB_MAX = FILL_VALUE_MAX + 64,
    FILL_DEPENDENT_MAX = 64,
    FILL_MAILBOX_MAX = 256
};

/* A box of `depth` slices of `height` rows, each `width` bytes of one repeated value. A line has
 * height and depth 1. */
struct fill_shape {
    CUdeviceptr dst;
    size_t width, height, depth;
    size_t pitch, slice_pitch;
    const void *value;
    size_t value_size;
};

/* The kernels, as loaded into one context. */
struct fill_module;

/* The current context's kernels, loaded if need be. A load waits for running kernels. */
CUresult fill_module_load(const struct fill_module **module);

/* Drops what is known of a context that has been destroyed or reset. Makes no driver call. */
void fill_module_forget(CUcontext context);

/* Whether the kernel beats the driver's calls on this shape; true if those cannot write it. */
bool fill_prefers_kernel(const struct fill_shape *shape);

CUresult fill_by_kernel(const struct fill_module *module, const struct fill_shape *shape,
                        CUstream stream);

/* One launch that writes a line, for a caller that submits it itself. Its one argument is written
 * to `job`, which has room for FILL_JOB_MAX bytes. The line is under 4 GiB. */
struct fill_launch {
    CUfunction function;
    unsigned blocks, threads;
    unsigned bytes; /* of the job that the kernel reads */
};
struct fill_launch fill_plan_line(const struct fill_module *module, const struct fill_shape *line,
                                  void *job);

/* The same with a shorter kernel, for up to FILL_DEPENDENT_MAX bytes. It has no function where the
 * line is longer, or the device too old. */
struct fill_launch fill_plan_short_line(const struct fill_module *module,
                                        const struct fill_shape *line, void *job);

/* Zeroes a line with about `blocks` blocks, so that a later kernel need not queue behind more. */
CUresult fill_zero_in_blocks(const struct fill_module *module, CUdeviceptr dst, size_t bytes,
                             size_t blocks, CUstream stream);

/* The longest value that one launch can carry. */
size_t fill_line_value_max(const struct fill_module *module);

/* One asynchronous memset of the driver's, or CUDA_ERROR_NOT_SUPPORTED with nothing submitted. */
CUresult fill_by_driver(const struct fill_shape *shape, CUstream stream);

/* Writes `size` host bytes, which travel as launch parameters, in as many launches as it takes. */
CUresult fill_copy_by_kernel(const struct fill_module *module, CUdeviceptr dst, const void *source,
                             size_t size, CUstream stream);

/* Writes up to FILL_DEPENDENT_MAX host bytes by a dependent launch, which is resident before the
 * previous kernel ends and stores after it; CUDA_ERROR_NOT_SUPPORTED where the device or driver has
 * none. */
CUresult fill_dependent(const struct fill_module *module, CUdeviceptr dst, const void *source,
                        size_t size, CUstream stream);

/* Pinned memory that a kernel posts a small result to. */
struct fill_mailbox {
    _Alignas(16) unsigned char bytes[FILL_MAILBOX_MAX];
    _Alignas(8) unsigned char word[4];
    uint32_t ticket;
};

/* Once all earlier work in `stream` has ended, copies `size` bytes to the mailbox and then sets its
 * ticket. Up to 4 bytes go to `word`, more to `bytes`. A dependent launch, like fill_dependent. */
CUresult fill_post_to_mailbox(const struct fill_module *module, CUdeviceptr mailbox,
                              CUdeviceptr source, size_t size, uint32_t ticket, CUstream stream);

/* The same, as fill_plan_line. */
struct fill_launch fill_plan_post(const struct fill_module *module, CUdeviceptr mailbox,
                                  CUdeviceptr source, size_t size, uint32_t ticket, void *job);

/* Open boxes: fills that the host can deepen with no driver call, since the runtime hands the
 * driver a 3D memset one slice at a time. One per context; the caller serialises calls on it. */
struct fill_run;

/* Pins a few pages in the current context. */
CUresult fill_run_create(struct fill_run **run);

/* Frees the host memory of a run whose context is gone. Takes NULL. */
void fill_run_forget(struct fill_run *run);

/* Submits `shape` (depth 1, slice_pitch set, a value of 1, 2 or 4 bytes) in the legacy stream,
 * outside any capture. Nothing is submitted on CUDA_ERROR_NOT_READY (too many boxes are queued) or
 * CUDA_ERROR_NOT_SUPPORTED (another value size, or rows over 1 GiB). */
CUresult fill_run_open(const struct fill_module *module, struct fill_run *run,
                       const struct fill_shape *shape, CUstream stream);

/* Adds the next slice to the latest box, at that box's place in the stream. False when the device
 * may already have closed it: the caller then submits the slice, which may be written twice. */
bool fill_run_extend(struct fill_run *run);

#endif
