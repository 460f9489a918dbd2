/* Modules and their functions belong to a context; libraries and their kernels belong to none. */
#include "api.h"

enum {
    MAX_BLOCKS_PER_SM = 32,
    ARCHITECTURE = 90
};

struct sim_function {
    struct sim_object object;
    const struct sim_object *module;
    const struct registered_kernel *kernel;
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
CUresult function_kernel(CUfunction handle, const struct sim_context *context,
                         const struct registered_kernel **kernel)
{
    const struct sim_function *function = handle_find(&functions, handle);
    if (!function || (function->object.context && function->object.context != context))
        return CUDA_ERROR_INVALID_HANDLE;
    *kernel = function->kernel;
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

CUresult function_attribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    TRY(function_check(function, false));
    if (attribute == CU_FUNC_ATTRIBUTE_PTX_VERSION || attribute == CU_FUNC_ATTRIBUTE_BINARY_VERSION)
        return ANSWER(value, ARCHITECTURE);
    return ANSWER(value,
                  attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? MAX_BLOCK_THREADS : 0);
}

CUresult function_occupancy(int *blocks, CUfunction function, int block_size)
{
    const struct registered_kernel *kernel = NULL;
    TRY(function_kernel(function, context_current(), &kernel));
    if (block_size <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    int fit = THREADS_PER_SM / block_size;
    return ANSWER(blocks, fit < MAX_BLOCKS_PER_SM ? fit : MAX_BLOCKS_PER_SM);
}
