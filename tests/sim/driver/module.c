/* Modules and their functions belong to a context; libraries and their kernels belong to none. */
#include "api.h"

enum {
    MAX_BLOCKS_PER_SM = 32,
    ARCHITECTURE = 90
};

HANDLES(modules, struct sim_object, 1 << 12);
HANDLES(functions, struct sim_function, 1 << 14);

void modules_sweep(const struct sim_context *context)
{
    handles_sweep(&functions, context, NULL);
    handles_sweep(&modules, context, NULL);
}

static CUresult check_image(const void *handle, const void *image)
{
    return handle && image ? (CUresult)model.settings[SIM_MODULE_ERROR] : CUDA_ERROR_INVALID_VALUE;
}

/* Loading code waits for running kernels, whatever their stream. */
CUresult module_load(CUmodule *module, const void *image)
{
    TRY(check_image(module, image));
    TRY(schedule_wait_context(context_current()));
    *module = handle_new(&modules, context_current());
    return CUDA_SUCCESS;
}

CUresult library_load(CUlibrary *library, const void *image)
{
    TRY(check_image(library, image));
    *library = handle_new(&modules, NULL);
    return CUDA_SUCCESS;
}

static CUresult unload(void *module)
{
    if (!handle_find(&modules, module))
        return CUDA_ERROR_INVALID_HANDLE;
    for (size_t i = 0; i < functions.used; i++)
        if (functions_slots[i].object.live && functions_slots[i].module == module)
            handle_delete(&functions, &functions_slots[i]);
    handle_delete(&modules, module);
    return CUDA_SUCCESS;
}

CUresult module_unload(CUmodule module)
{
    TRY(schedule_wait_context(context_current()));
    return unload(module);
}

CUresult library_unload(CUlibrary library)
{
    return unload(library);
}

CUresult library_module(CUmodule *module, CUlibrary library)
{
    if (!handle_find(&modules, library))
        return CUDA_ERROR_INVALID_HANDLE;
    return ANSWER(module, handle_new(&modules, context_current()));
}

static void *function_of(const struct sim_object *module, struct sim_context *context,
                         const struct registered_kernel *kernel)
{
    for (struct sim_function *known = functions_slots; known < functions_slots + functions.used;
         known++)
        if (known->object.live && known->object.context == context && known->module == module &&
            known->kernel == kernel)
            return known;
    struct sim_function *function = handle_new(&functions, context);
    function->id = ++model.next_id;
    function->module = module;
    function->kernel = kernel;
    return function;
}

static CUresult look_up(void **function, const void *handle, const char *name)
{
    const struct sim_object *module = handle_find(&modules, handle);
    if (!module)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!name)
        return CUDA_ERROR_INVALID_VALUE;
    const struct registered_kernel *kernel = kernel_named(name);
    if (!kernel)
        return CUDA_ERROR_NOT_FOUND;
    *function = function_of(module, module->context, kernel);
    return CUDA_SUCCESS;
}

CUresult module_function(CUfunction *function, CUmodule module, const char *name)
{
    void *found;
    TRY(look_up(&found, module, name));
    return ANSWER(function, found);
}

CUresult library_kernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    void *found;
    TRY(look_up(&found, library, name));
    return ANSWER(kernel, found);
}

static CUresult variable(struct sim_context *context, CUdeviceptr *address, size_t *size,
                         const void *module, const char *name)
{
    if (!handle_find(&modules, module))
        return CUDA_ERROR_INVALID_HANDLE;
    if (!name || (!address && !size))
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t found;
    size_t found_size;
    TRY(variable_locate(context, name, &found, &found_size));
    if (address)
        *address = found;
    if (size)
        *size = found_size;
    return CUDA_SUCCESS;
}

CUresult module_global(CUdeviceptr *address, size_t *size, void *module, const char *name)
{
    return variable(context_current(), address, size, module, name);
}

CUresult library_managed(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    return variable(NULL, address, size, library, name);
}

CUresult function_check(const void *handle, bool is_kernel)
{
    const struct sim_function *function = handle_find(&functions, handle);
    return function && is_kernel == !function->object.context ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_HANDLE;
}

CUresult kernel_function(CUfunction *function, CUkernel handle)
{
    TRY(function_check(handle, true));
    const struct sim_function *kernel = (const struct sim_function *)handle;
    return ANSWER(function, function_of(kernel->module, context_current(), kernel->kernel));
}

/* A launch takes either kind of handle. */
CUresult function_in_context(const void *handle, struct sim_context *context,
                             const struct sim_function **function)
{
    const struct sim_function *found = handle_find(&functions, handle);
    if (!found || (found->object.context && found->object.context != context))
        return CUDA_ERROR_INVALID_HANDLE;
    *function = found->object.context ? found : function_of(found->module, context, found->kernel);
    return CUDA_SUCCESS;
}

CUresult function_name(const char **name, const void *handle, bool is_kernel)
{
    TRY(function_check(handle, is_kernel));
    return ANSWER(name, ((const struct sim_function *)handle)->kernel->description.name);
}

CUresult function_parameter(const void *handle, bool is_kernel, size_t index, size_t *offset,
                            size_t *size)
{
    TRY(function_check(handle, is_kernel));
    const struct registered_kernel *kernel = ((const struct sim_function *)handle)->kernel;
    if (index >= kernel->count)
        return CUDA_ERROR_INVALID_VALUE;
    if (size)
        *size = kernel->description.parameter_sizes[index];
    return ANSWER(offset, kernel->offsets[index]);
}

/* What is set on a function overrides what is set on its kernel, whichever came first. */
unsigned function_shared_limit(const struct sim_function *function)
{
    CUdevice device = function->object.context->device;
    if (!function->shared_limits[device].set && !function->module->context)
        function = function_of(function->module, NULL, function->kernel);
    return function->shared_limits[device].set ? function->shared_limits[device].bytes
                                               : SIM_SHARED_BYTES;
}

static unsigned attribute_value(const struct sim_function *function, CUfunction_attribute attribute)
{
    struct sim_kernel_traits traits = kernel_traits(function->kernel);
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        return ARCHITECTURE;
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return MAX_BLOCK_THREADS;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return function_shared_limit(function);
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
        return traits.needs_cluster;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        return traits.cluster[attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH];
    default:
        return 0;
    }
}

CUresult function_attribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    TRY(function_check(function, false));
    return ANSWER(value, (int)attribute_value((const struct sim_function *)function, attribute));
}

static CUresult set_attribute(struct sim_function *function, CUdevice device,
                              CUfunction_attribute attribute, int value)
{
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        return CUDA_SUCCESS;
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        (unsigned)value > SIM_SHARED_BYTES_OPT_IN)
        return CUDA_ERROR_INVALID_VALUE;
    function->shared_limits[device].set = true;
    function->shared_limits[device].bytes = (unsigned)value;
    return CUDA_SUCCESS;
}

CUresult function_set_attribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    TRY(function_check(function, false));
    struct sim_function *found = (struct sim_function *)function;
    return set_attribute(found, found->object.context->device, attribute, value);
}

CUresult kernel_set_attribute(CUkernel kernel, CUdevice device, CUfunction_attribute attribute,
                              int value)
{
    TRY(function_check(kernel, true));
    TRY(device_check(device));
    return set_attribute((struct sim_function *)kernel, device, attribute, value);
}

CUresult function_occupancy(int *blocks, CUfunction function, int block_size)
{
    const struct sim_function *found = NULL;
    TRY(function_in_context(function, context_current(), &found));
    if (block_size <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    int fit = THREADS_PER_SM / block_size;
    return ANSWER(blocks, fit < MAX_BLOCKS_PER_SM ? fit : MAX_BLOCKS_PER_SM);
}
