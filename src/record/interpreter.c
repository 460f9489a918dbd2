#include "record/interpreter.h"

#include "base/dynamic.h"
#include "base/hot.h"
#include "base/log.h"

#include <stdlib.h>

#define FUNCTION(pointer, object, name) (*(void **)&(pointer) = dynamic_function(object, name))

struct search {
    bool begun;
    const void *code_type;
};

HOT_DATA const struct cpython *interpreter;

static HOT_DATA struct {
    const void *(*thread_state)(void);
    int (*is_finalizing)(void);
    const void *latest_thread; /* the state of the last one that had a frame */
    uint64_t loads, unloads;   /* the loader's counts at the last search */
    bool removable;            /* it is a library */
    bool starting;             /* one is loaded, and has not been initialised */
    bool refused;
} found;

static void refuse(const char *what)
{
    interpreter = NULL;
    found.refused = true;
    LOG_ONCE("cannot read the frames of %s, so the record has no Python lines; they need "
             "CPython 3.9 to 3.14, built with the GIL",
             what);
}

void interpreter_give_up(void)
{
    refuse("this build of Python");
}

/* 0 for an alpha or a beta, whose structures were still changing. */
static unsigned minor_version(struct dynamic object)
{
    const unsigned long *number = dynamic_function(object, "Py_Version"); /* from 3.11 */
    if (number)
        return *number >> 24 == 3 && (*number & 0xf0) >= 0xc0 ? *number >> 16 & 0xff : 0;
    const char *(*text)(void) = NULL;
    return FUNCTION(text, object, "Py_GetVersion") && starts_with(text(), "3.")
               ? (unsigned)strtoul(text() + 2, NULL, 10)
               : 0;
}

static void adopt(struct dynamic object, const void *code_type)
{
    const struct cpython *layout = cpython_find(minor_version(object), code_type);
    if (!layout || !FUNCTION(found.thread_state, object, "PyGILState_GetThisThreadState") ||
        !(FUNCTION(found.is_finalizing, object, "Py_IsFinalizing") ||
          FUNCTION(found.is_finalizing, object, "_Py_IsFinalizing")))
        refuse("this version of Python");
    else if (found.is_finalizing())
        found.starting = true; /* it may be initialised again */
    else
        interpreter = layout;
}

/* The loader lists a library before relocating it, so none of its code runs here until its data
 * shows that it has been initialised. */
static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (!search->begun) {
        if (info->dlpi_adds == found.loads && info->dlpi_subs == found.unloads && !found.starting)
            return 1;
        found.loads = info->dlpi_adds;
        found.unloads = info->dlpi_subs;
        found.starting = false;
        search->begun = true;
    }
    struct dynamic object = dynamic_in(info);
    if (!object.tags)
        return 0;
    /* A program that links to libpython may hold the copy of the type that is in use. */
    if (!search->code_type)
        search->code_type = dynamic_function(object, "PyCode_Type");
    const void *code_type = NULL;
    if (dynamic_function(object, "PyCode_Addr2Line")) {
        code_type = search->code_type;
        search->code_type = NULL;
    }
    found.removable = *info->dlpi_name;
    if (dynamic_function(object, "pypy_main_startup"))
        refuse("PyPy");
    else if (code_type && !cpython_has_plain_objects(code_type))
        refuse("a free-threaded or reference-tracing Python");
    else if (code_type && !cpython_is_ready(code_type))
        found.starting = true;
    else if (code_type)
        adopt(object, code_type);
    return interpreter || found.refused;
}

void interpreter_look(void)
{
    if (!interpreter && !found.refused)
        dl_iterate_phdr(visit, &(struct search){0});
}

static const void *unless_finalizing(const void *pointer)
{
    atomic_thread_fence(memory_order_acquire);
    return pointer && !found.is_finalizing() ? pointer : NULL;
}

/* Finalisation frees the state of a daemon thread, which may be in a CUDA call, and leaks its
 * frames. So what was read from the state counts only if finalisation has still not begun. */
static HOT const void *innermost_frame(void)
{
    const void *thread = unless_finalizing(found.thread_state());
    const void *link = thread ? unless_finalizing(cpython_link(interpreter, thread)) : NULL;
    const void *frame = link ? unless_finalizing(cpython_follow(interpreter, link)) : NULL;
    if (frame)
        found.latest_thread = thread;
    return frame;
}

/* Nothing is unloaded while this runs. */
static int ask_library(struct dl_phdr_info *info, size_t size, void *frame)
{
    (void)size;
    if (info->dlpi_subs != found.unloads) {
        interpreter = NULL;
        interpreter_look();
    }
    *(const void **)frame = interpreter ? innermost_frame() : NULL;
    return 1;
}

const void *interpreter_frame(void)
{
    if (!found.removable)
        return innermost_frame();
    const void *frame = NULL;
    dl_iterate_phdr(ask_library, (void *)&frame);
    return frame;
}

const void *interpreter_other_frame(void)
{
    const void *link = found.latest_thread ? cpython_link(interpreter, found.latest_thread) : NULL;
    return link ? cpython_follow(interpreter, link) : NULL;
}
