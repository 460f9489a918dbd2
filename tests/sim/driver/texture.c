/* Linear texture objects, and each context's texture reference. An object's handle is a small
 * number that gives no hint of the memory behind it. */
#include "api.h"

struct texture {
    struct sim_object object;
    uint64_t address;
};

HANDLES(textures, struct texture, 1 << 12);

static struct texture *find(uint64_t texture)
{
    return texture - 1 < textures.used ? handle_find(&textures, &textures_slots[texture - 1])
                                       : NULL;
}

/* The real driver does not notice that memory has been freed. */
static bool is_bindable(uint64_t address, size_t size)
{
    return allocation_at(address) ? allocation_holding(address, size) != NULL
                                  : address_is_ours(address);
}

CUresult texture_reference(CUtexref *reference, const char *name)
{
    return name ? ANSWER(reference, (CUtexref)&context_current()->texture)
                : CUDA_ERROR_INVALID_VALUE;
}

CUresult texture_bind(size_t *offset, CUtexref reference, CUdeviceptr address, size_t size)
{
    struct sim_texture_reference *texture = &context_current()->texture;
    if (reference != (CUtexref)texture || !is_bindable(address, size))
        return CUDA_ERROR_INVALID_VALUE;
    texture->address = address;
    if (offset)
        *offset = 0;
    return CUDA_SUCCESS;
}

CUresult texture_set_flags(CUtexref reference, unsigned flags)
{
    struct sim_texture_reference *texture = &context_current()->texture;
    if (reference != (CUtexref)texture)
        return CUDA_ERROR_INVALID_VALUE;
    texture->flags = flags;
    return CUDA_SUCCESS;
}

CUresult texture_create(CUtexObject *handle, const CUDA_RESOURCE_DESC *resource)
{
    if (resource && resource->resType != CU_RESOURCE_TYPE_LINEAR)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!handle || !resource ||
        !is_bindable(resource->res.linear.devPtr, resource->res.linear.sizeInBytes))
        return CUDA_ERROR_INVALID_VALUE;
    struct texture *texture = handle_new(&textures, context_current());
    texture->address = resource->res.linear.devPtr;
    *handle = (CUtexObject)(texture - textures_slots) + 1;
    return CUDA_SUCCESS;
}

CUresult texture_destroy(CUtexObject handle)
{
    struct texture *texture = find(handle);
    if (!texture)
        return CUDA_ERROR_INVALID_VALUE;
    handle_delete(&textures, texture);
    return CUDA_SUCCESS;
}

uint64_t texture_address(uint64_t handle)
{
    const struct texture *texture = find(handle);
    return texture ? texture->address : 0;
}

void textures_sweep(const struct sim_context *context)
{
    handles_sweep(&textures, context, NULL);
}
