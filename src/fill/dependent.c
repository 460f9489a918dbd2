/* The kernels that are launched as dependents of the previous one. */
#include "base/driver.h"
#include "fill/module.h"
#include "fill/shape.h"
#include "fill_jobs.h"

#include <string.h>

_Static_assert((int)FILL_DEPENDENT_MAX == (int)FILL_DEPENDENT_BYTES &&
                   offsetof(struct fill_mailbox, word) == FILL_POST_BYTES &&
                   offsetof(struct fill_mailbox, ticket) == FILL_POST_BYTES + 4,
               "the kernels and the host agree");

CUresult fill_launch_dependent(CUfunction function, unsigned blocks, unsigned threads, void *job,
                               CUstream stream)
{
    if (!function || !driver.launch_ex)
        return CUDA_ERROR_NOT_SUPPORTED;
    CUlaunchAttribute dependent = {
        .id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        .value.programmaticStreamSerializationAllowed = 1,
    };
    CUlaunchConfig config = {
        .gridDimX = blocks,
        .gridDimY = 1,
        .gridDimZ = 1,
        .blockDimX = threads,
        .blockDimY = 1,
        .blockDimZ = 1,
        .hStream = stream,
        .attrs = &dependent,
        .numAttrs = 1,
    };
    return driver.launch_ex(&config, function, &job, NULL);
}

CUresult fill_dependent(const struct fill_module *module, CUdeviceptr dst, const void *source,
                        size_t size, CUstream stream)
{
    if (size > FILL_DEPENDENT_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    struct fill_dependent_job job = {.begin = dst, .size = (uint32_t)size};
    memcpy(job.words, source, size);
    return fill_launch_dependent(module->functions[FILL_KERNEL_DEPENDENT], 1,
                                 FILL_DEPENDENT_THREADS, &job, stream);
}

struct fill_launch fill_plan_short_line(const struct fill_module *module,
                                        const struct fill_shape *line, void *job)
{
    if (line->width > FILL_DEPENDENT_MAX)
        return (struct fill_launch){0};
    struct fill_dependent_job planned = {.begin = line->dst, .size = (uint32_t)line->width};
    size_t bytes = offsetof(struct fill_dependent_job, words) + sizeof planned.words;
    fill_shape_repeat(line, 0, planned.words, line->width);
    memcpy(job, &planned, bytes);
    return (struct fill_launch){module->functions[FILL_KERNEL_DEPENDENT], 1, FILL_DEPENDENT_THREADS,
                                (unsigned)bytes};
}

struct fill_launch fill_plan_post(const struct fill_module *module, CUdeviceptr mailbox,
                                  CUdeviceptr source, size_t size, uint32_t ticket, void *job)
{
    struct fill_post_job planned = {mailbox, source, (uint32_t)size, ticket};
    memcpy(job, &planned, sizeof planned);
    return (struct fill_launch){module->functions[FILL_KERNEL_POST], 1, FILL_POST_THREADS,
                                sizeof planned};
}

CUresult fill_post_to_mailbox(const struct fill_module *module, CUdeviceptr mailbox,
                              CUdeviceptr source, size_t size, uint32_t ticket, CUstream stream)
{
    if (size > FILL_MAILBOX_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    struct fill_post_job job = {mailbox, source, (uint32_t)size, ticket};
    return fill_launch_dependent(module->functions[FILL_KERNEL_POST], 1, FILL_POST_THREADS, &job,
                                 stream);
}
