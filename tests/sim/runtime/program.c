/* The program's kernels and variables, by the host addresses that stand for them. */
#include "runtime.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct registration {
    struct registration *next;
    const void *key;
    struct sim_kernel kernel; /* a variable uses the name alone */
    size_t size;
    void **managed;
    bool uses_heap, constant;
    _Atomic(CUkernel) handle;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct registration *) items;
static CUlibrary library;

static cudaError_t announce(const struct registration *item)
{
    if (item->kernel.body) {
        (item->uses_heap ? sim_register_heap_kernel : sim_register_kernel)(&item->kernel);
        return cudaSuccess;
    }
    if (item->constant) {
        sim_register_constant(item->kernel.name, item->size, item->key);
        return cudaSuccess;
    }
    sim_register_variable(item->kernel.name, item->size, item->managed ? NULL : item->key,
                          item->managed);
    if (!item->managed)
        return cudaSuccess;
    CUdeviceptr address = 0;
    CUresult result = DRIVER.library_get_managed(&address, NULL, library, item->kernel.name);
    *item->managed = (void *)address;
    return (cudaError_t)result;
}

cudaError_t runtime_load_program(void)
{
    pthread_mutex_lock(&lock);
    cudaError_t error =
        (cudaError_t)DRIVER.library_load_data(&library, "program", NULL, NULL, 0, NULL, NULL, 0);
    for (const struct registration *item = items; item && !error; item = item->next)
        error = announce(item);
    pthread_mutex_unlock(&lock);
    return error;
}

static void add(const struct registration *description)
{
    struct registration *item = calloc(1, sizeof *item);
    if (!item)
        abort();
    pthread_mutex_lock(&lock);
    *item = *description;
    item->next = items;
    if (library)
        runtime_note(announce(item));
    items = item;
    pthread_mutex_unlock(&lock);
}

void sim_runtime_kernel(const void *stub, const struct sim_kernel *kernel)
{
    add(&(struct registration){.key = stub, .kernel = *kernel});
}

void sim_runtime_heap_kernel(const void *stub, const struct sim_kernel *kernel)
{
    add(&(struct registration){.key = stub, .kernel = *kernel, .uses_heap = true});
}

void sim_runtime_variable(const void *symbol, const char *name, size_t size)
{
    add(&(struct registration){.key = symbol, .kernel.name = name, .size = size});
}

void sim_runtime_constant(const void *symbol, const char *name, size_t size)
{
    add(&(struct registration){.key = symbol, .kernel.name = name, .size = size, .constant = true});
}

void sim_runtime_managed(void **pointer, const char *name, size_t size)
{
    add(&(struct registration){
        .key = pointer, .kernel.name = name, .size = size, .managed = pointer});
}

static struct registration *find(const void *key)
{
    struct registration *item = items;
    while (item && item->key != key && !(item->managed && *item->managed == key))
        item = item->next;
    return item;
}

cudaError_t runtime_find_kernel(const void *stub, CUkernel *kernel)
{
    struct registration *item = find(stub);
    if (!item || !item->kernel.body)
        return cudaErrorInvalidDeviceFunction;
    *kernel = item->handle;
    if (*kernel)
        return cudaSuccess;
    CUresult result = DRIVER.library_get_kernel(kernel, library, item->kernel.name);
    item->handle = *kernel;
    return (cudaError_t)result;
}

cudaError_t runtime_find_symbol(const void *symbol, size_t offset, size_t size, void **address,
                                size_t *whole_size)
{
    const struct registration *item = find(symbol);
    if (!item || item->kernel.body)
        return cudaErrorInvalidSymbol;
    if (offset > item->size || size > item->size - offset)
        return cudaErrorInvalidValue;
    CUdeviceptr base = 0;
    CUresult result = DRIVER.library_get_global(&base, NULL, library, item->kernel.name);
    if (address)
        *address = (void *)(base + offset);
    if (whole_size)
        *whole_size = item->size;
    return (cudaError_t)result;
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol)
{
    return IN_CONTEXT(runtime_find_symbol(symbol, 0, 0, address, NULL));
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    return IN_CONTEXT(runtime_find_symbol(symbol, 0, 0, NULL, size));
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *function, const void *stub)
{
    CUkernel kernel = NULL;
    cudaError_t error = IN_CONTEXT(runtime_find_kernel(stub, &kernel));
    return AFTER(error, DRIVER.kernel_get_function(function, kernel));
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *stub)
{
    CUfunction function = NULL;
    *attributes = (struct cudaFuncAttributes){0};
    return AFTER(cudaGetFuncBySymbol(&function, stub),
                 DRIVER.func_get_attribute(&attributes->maxThreadsPerBlock,
                                           CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
}

cudaError_t cudaFuncSetAttribute(const void *stub, enum cudaFuncAttribute attribute, int value)
{
    CUfunction function = NULL;
    return AFTER(cudaGetFuncBySymbol(&function, stub),
                 DRIVER.func_set_attribute(function, (CUfunction_attribute)attribute, value));
}
