#include "model.h"

#include <stdlib.h>
#include <string.h>

static struct sim_object *slot(const struct handles *handles, size_t index)
{
    return (struct sim_object *)((char *)handles->slots + index * handles->slot_size);
}

void *handle_new(struct handles *handles, struct sim_context *context)
{
    struct sim_object *object = handles->free;
    if (object)
        handles->free = object->next_free;
    else if (handles->used < handles->capacity)
        object = slot(handles, handles->used++);
    else
        fatal(EXIT_FAILURE, "more than %zu live handles of one type", handles->capacity);
    memset(object, 0, handles->slot_size);
    object->live = true;
    object->context = context;
    return object;
}

void *handle_find(const struct handles *handles, const void *handle)
{
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)handles->slots;
    if (offset % handles->slot_size || offset / handles->slot_size >= handles->used)
        return NULL;
    struct sim_object *object = slot(handles, offset / handles->slot_size);
    return object->live ? object : NULL;
}

void handle_delete(struct handles *handles, void *handle)
{
    struct sim_object *object = handle;
    object->live = false;
    object->next_free = handles->free;
    handles->free = object;
}

bool handle_destroy(struct handles *handles, void *handle, void (*finish)(void *))
{
    if (!handle_find(handles, handle))
        return false;
    finish(handle);
    handle_delete(handles, handle);
    return true;
}

void handles_sweep(struct handles *handles, const struct sim_context *context,
                   void (*finish)(void *))
{
    /* Backwards, so that a program that starts again gets its handles in the same order. */
    for (size_t i = handles->used; i-- > 0;) {
        struct sim_object *object = slot(handles, i);
        if (!object->live || object->context != context)
            continue;
        if (finish)
            finish(object);
        handle_delete(handles, object);
    }
}
