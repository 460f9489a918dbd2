/* The kernels and variables that every module image is taken to hold. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ALIGNMENT = 8
};

static struct registered_kernel *kernels;

static struct mark {
    struct mark *next;
    const char *name;
    struct sim_kernel_traits traits;
} * marks;

static struct variable {
    const char *name;
    size_t size;
    void *initial;
    void *managed; /* the storage, if it is __managed__ */
    bool constant;
} variables[MAX_VARIABLES];
static size_t variable_count;

static char *copy_of(const char *name)
{
    size_t size = strlen(name) + 1;
    return memcpy(must_allocate(size), name, size);
}

static void add_kernel(const struct sim_kernel *description, bool uses_heap)
{
    struct registered_kernel *kernel = must_allocate(sizeof *kernel);
    kernel->uses_heap = uses_heap;
    kernel->description = *description;
    kernel->description.name = copy_of(description->name);
    for (size_t i = 0; i < SIM_MAX_PARAMETERS && description->parameter_sizes[i]; i++) {
        size_t size = description->parameter_sizes[i];
        size_t alignment = MAX_ALIGNMENT;
        while (size % alignment)
            alignment /= 2;
        kernel->offsets[i] = round_up(kernel->size, alignment);
        kernel->size = kernel->offsets[i] + size;
        kernel->count++;
    }
    model_lock();
    kernel->next = kernels;
    kernels = kernel;
    model_unlock();
}

EXPORT void sim_register_kernel(const struct sim_kernel *description)
{
    add_kernel(description, false);
}

EXPORT void sim_register_heap_kernel(const struct sim_kernel *description)
{
    add_kernel(description, true);
}

const struct registered_kernel *kernel_named(const char *name)
{
    const struct registered_kernel *kernel = kernels;
    while (kernel && strcmp(kernel->description.name, name) != 0)
        kernel = kernel->next;
    return kernel;
}

EXPORT void sim_mark_kernel(const char *name, const struct sim_kernel_traits *traits)
{
    struct mark *mark = must_allocate(sizeof *mark);
    model_lock();
    *mark = (struct mark){marks, copy_of(name), *traits};
    marks = mark;
    model_unlock();
}

struct sim_kernel_traits kernel_traits(const struct registered_kernel *kernel)
{
    for (const struct mark *mark = marks; mark; mark = mark->next)
        if (strcmp(mark->name, kernel->description.name) == 0)
            return mark->traits;
    return (struct sim_kernel_traits){0};
}

static struct variable *variable_named(const char *name)
{
    for (size_t i = variable_count; i-- > 0;)
        if (strcmp(variables[i].name, name) == 0)
            return &variables[i];
    return NULL;
}

static void add_variable(const char *name, size_t size, const void *initial, bool managed,
                         bool constant)
{
    model_lock();
    if (variable_count == MAX_VARIABLES)
        fatal(EXIT_FAILURE, "more than %d variables", MAX_VARIABLES);
    void *bytes = must_allocate(size);
    if (initial)
        memcpy(bytes, initial, size);
    void *storage = managed ? memcpy(must_allocate(size), bytes, size) : NULL;
    if (storage)
        allocation_adopt(NULL, MANAGED, (uintptr_t)storage, size);
    variables[variable_count++] = (struct variable){copy_of(name), size, bytes, storage, constant};
    model_unlock();
}

EXPORT void sim_register_variable(const char *name, size_t size, const void *initial, bool managed)
{
    add_variable(name, size, initial, managed, false);
}

EXPORT void sim_register_constant(const char *name, size_t size, const void *initial)
{
    add_variable(name, size, initial, false, true);
}

CUresult variable_locate(struct sim_context *context, const char *name, uint64_t *address,
                         size_t *size)
{
    struct variable *variable = variable_named(name);
    if (!variable || (!variable->managed && !context))
        return CUDA_ERROR_NOT_FOUND;
    uint64_t *home = variable->managed ? NULL : &context->variables[variable - variables];
    if (home && !*home) {
        struct allocation *allocation;
        TRY(allocation_new(context, VARIABLE, variable->size, &allocation));
        memcpy(allocation->bytes, variable->initial, variable->size);
        allocation->decoy = variable->constant ? must_allocate(variable->size) : NULL;
        *home = allocation->address;
    }
    *address = home ? *home : (uintptr_t)variable->managed;
    *size = variable->size;
    return CUDA_SUCCESS;
}

void variables_reset(void)
{
    for (size_t i = 0; i < variable_count; i++)
        if (variables[i].managed)
            memcpy(variables[i].managed, variables[i].initial, variables[i].size);
}
