/* sim.h for programs that do not link the driver. */
#include "runtime.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static void *find(_Atomic(void *) *cache, const char *name)
{
    if (!*cache && runtime_library())
        *cache = dlsym(runtime_library(), name);
    if (!*cache) {
        fprintf(stderr, "%s needs the simulated driver on LD_LIBRARY_PATH\n", name);
        exit(EXIT_FAILURE);
    }
    return *cache;
}

#define IN_DRIVER(name)                          \
    __extension__({                              \
        static _Atomic(void *) cache;            \
        (__typeof__(name) *)find(&cache, #name); \
    })

/* Kernels call the next four under the driver's lock, where dlsym could deadlock. */
static __typeof__(sim_memory) *memory_function(void)
{
    return IN_DRIVER(sim_memory);
}

static __typeof__(sim_variable) *variable_function(void)
{
    return IN_DRIVER(sim_variable);
}

static __typeof__(sim_texture) *texture_function(void)
{
    return IN_DRIVER(sim_texture);
}

static __typeof__(sim_malloc) *malloc_function(void)
{
    return IN_DRIVER(sim_malloc);
}

static void find_functions_for_kernels(void)
{
    memory_function();
    variable_function();
    texture_function();
    malloc_function();
}

void sim_register_kernel(const struct sim_kernel *kernel)
{
    find_functions_for_kernels();
    IN_DRIVER(sim_register_kernel)(kernel);
}

void sim_register_heap_kernel(const struct sim_kernel *kernel)
{
    find_functions_for_kernels();
    IN_DRIVER(sim_register_heap_kernel)(kernel);
}

void sim_mark_kernel(const char *name, const struct sim_kernel_traits *traits)
{
    IN_DRIVER(sim_mark_kernel)(name, traits);
}

uint64_t sim_malloc(size_t size)
{
    return malloc_function()(size);
}

void *sim_memory(uint64_t address, size_t size)
{
    return memory_function()(address, size);
}

uint64_t sim_variable(const char *name)
{
    return variable_function()(name);
}

uint64_t sim_texture(uint64_t texture)
{
    return texture_function()(texture);
}

void sim_register_variable(const char *name, size_t size, const void *initial, bool managed)
{
    IN_DRIVER(sim_register_variable)(name, size, initial, managed);
}

void sim_register_constant(const char *name, size_t size, const void *initial)
{
    IN_DRIVER(sim_register_constant)(name, size, initial);
}

void sim_reset(uint64_t seed, enum sim_policy policy)
{
    runtime_forget_contexts();
    IN_DRIVER(sim_reset)(seed, policy);
}

void sim_reseed(uint64_t seed, enum sim_policy policy)
{
    IN_DRIVER(sim_reseed)(seed, policy);
}

void sim_progress(void)
{
    IN_DRIVER(sim_progress)();
}

void sim_set(enum sim_setting setting, uint64_t value)
{
    IN_DRIVER(sim_set)(setting, value);
}

uint64_t sim_count(enum sim_counter counter)
{
    return IN_DRIVER(sim_count)(counter);
}

uint64_t sim_calls(const char *symbol)
{
    return IN_DRIVER(sim_calls)(symbol);
}

const char *sim_last_call(void)
{
    return IN_DRIVER(sim_last_call)();
}

void sim_fail_call(const char *symbol, uint64_t nth, int error)
{
    IN_DRIVER(sim_fail_call)(symbol, nth, error);
}

void sim_fail_from(const char *module, uint64_t nth, int error)
{
    IN_DRIVER(sim_fail_from)(module, nth, error);
}

void sim_hide(const char *name)
{
    IN_DRIVER(sim_hide)(name);
}
