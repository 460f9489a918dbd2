#include "rewrite/kernels.h"

#include "base/driver.h"
#include "base/hash.h"
#include "base/rules.h"

#include <string.h>

enum {
    SLOTS = 512,
    USED_MOST = SLOTS / 4 * 3,
    /* On every device that has graphs. */
    GRID_WIDTH_MAX = INT32_MAX,
    GRID_SIDE_MAX = UINT16_MAX
};

/* With the grid, all that the driver checks. */
struct kernel_key {
    CUfunction handle; /* a CUfunction or a CUkernel */
    uint32_t context;
    unsigned block[3];
    uint64_t shared;
};

struct kernel {
    struct kernel_key key;
    CUfunction function;
    /* It is entered before the driver has the launch, so that a change in between forgets it. */
    enum {
        KERNEL_UNTRIED,
        KERNEL_VALID,
        KERNEL_REFUSED
    } standing;
    uint16_t sizes[NODE_PARAMETERS_MAX + 1];
};

static struct kernel kernels[SLOTS];
static size_t used;

static struct kernel_key key_of(const struct call *call)
{
    const struct launch *launch = &call->launch;
    return (struct kernel_key){launch->function,
                               call->context->id,
                               {launch->block[0], launch->block[1], launch->block[2]},
                               launch->shared};
}

/* Its slot, or the empty one where it would go. */
static struct kernel *find(const struct kernel_key *key)
{
    size_t at = hash_word((uintptr_t)key->handle + key->block[0] + (key->shared << 32)) % SLOTS;
    while (kernels[at].key.handle && memcmp(&kernels[at].key, key, sizeof *key) != 0)
        at = (at + 1) % SLOTS;
    return &kernels[at];
}

static bool has_valid_grid(const struct launch *launch)
{
    return launch->grid[0] - 1 < GRID_WIDTH_MAX && launch->grid[1] - 1 < GRID_SIDE_MAX &&
           launch->grid[2] - 1 < GRID_SIDE_MAX;
}

static bool copy_arguments(const struct kernel *kernel, void *const *parameters, struct node *node)
{
    unsigned bytes = 0;
    for (size_t i = 0; kernel->sizes[i]; bytes += kernel->sizes[i++]) {
        if (!parameters || !parameters[i])
            return false;
        memcpy(node->arguments + bytes, parameters[i], kernel->sizes[i]);
    }
    node->shape.bytes = bytes;
    node->sizes = kernel->sizes;
    return true;
}

enum reason kernels_copy(const struct call *call, struct node *node)
{
    const struct launch *launch = &call->launch;
    struct kernel_key key = key_of(call);
    if (!key.handle || (!has_valid_grid(launch) && rule(BATCH_VALID)))
        return REASON_INVALID;
    struct kernel *kernel = find(&key);
    if (!kernel->key.handle && used < USED_MOST) {
        *kernel = (struct kernel){key, .standing = KERNEL_UNTRIED};
        used++;
    }
    if (kernel->standing != KERNEL_VALID)
        return kernel->standing == KERNEL_UNTRIED ? REASON_NEW_KERNEL : REASON_SPECIAL_LAUNCH;
    node->shape = (struct node_shape){.function = kernel->function, .shared = launch->shared};
    memcpy(node->shape.grid, launch->grid, sizeof launch->grid);
    memcpy(node->shape.block, launch->block, sizeof launch->block);
    return copy_arguments(kernel, launch->parameters, node) ? REASON_NONE : REASON_INVALID;
}

/* A query of a CUkernel's parameters refuses a CUfunction with another error. */
static bool find_function(struct kernel *kernel)
{
    CUkernel handle = (CUkernel)kernel->key.handle;
    size_t offset = 0;
    size_t size = 0;
    CUresult result = driver.kernel_parameter(handle, 0, &offset, &size);
    kernel->function = kernel->key.handle;
    return (result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_VALUE) ||
           driver.kernel_function(&kernel->function, handle) == CUDA_SUCCESS;
}

static bool find_sizes(struct kernel *kernel)
{
    size_t total = 0;
    for (size_t i = 0; i <= NODE_PARAMETERS_MAX; i++) {
        size_t offset = 0;
        size_t size = 0;
        CUresult result = driver.function_parameter(kernel->function, i, &offset, &size);
        if (result != CUDA_SUCCESS)
            return result == CUDA_ERROR_INVALID_VALUE; /* past the last one */
        if (!size || (total += size) > FILL_JOB_MAX)
            return false;
        kernel->sizes[i] = (uint16_t)size;
    }
    return false;
}

/* One that needs clusters takes only some grids. */
static bool takes_any_grid(CUfunction function)
{
    int width = 0;
    return !rule(BATCH_NO_CLUSTERS) ||
           (!driver.function_attribute(&width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                                       function) &&
            !width);
}

void kernels_learn(const struct call *call)
{
    struct kernel_key key = key_of(call);
    struct kernel *kernel = find(&key);
    if (!kernel->key.handle && used == USED_MOST)
        kernels_forget();
    if (!kernel->key.handle || kernel->standing != KERNEL_UNTRIED)
        return;
    bool suits = find_function(kernel) && find_sizes(kernel) && takes_any_grid(kernel->function);
    kernel->standing = suits ? KERNEL_VALID : KERNEL_REFUSED;
}

void kernels_refuse(CUfunction function)
{
    for (struct kernel *kernel = kernels; kernel < kernels + SLOTS; kernel++)
        if (kernel->function == function)
            kernel->standing = KERNEL_REFUSED;
}

void kernels_forget(void)
{
    if (used)
        memset(kernels, 0, sizeof kernels);
    used = 0;
}
