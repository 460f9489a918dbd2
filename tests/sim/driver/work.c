/* Work and what it waits for. The unfinished pieces form one list, in order of submission. */
#include "model.h"

#include <stdlib.h>

struct sim_work *newest_work;

struct sim_work *work_new(struct sim_context *context, const struct action *action)
{
    struct sim_work *work = must_allocate(sizeof *work);
    work->id = ++model.next_id;
    work->references = 1;
    work->context = context;
    work->action = *action;
    return work;
}

struct sim_work *work_marker(struct sim_context *context)
{
    return work_new(context, &(struct action){.kind = MARKER});
}

struct sim_work *work_hold(struct sim_work *work)
{
    if (work)
        work->references++;
    return work;
}

/* Unfinished work is held by the list, so what is freed here has already let go of its needs. */
void work_release(struct sim_work *work)
{
    if (work && --work->references == 0)
        free(work);
}

void work_assign(struct sim_work **holder, struct sim_work *work)
{
    work_hold(work);
    work_release(*holder);
    *holder = work;
}

void work_needs(struct sim_work *work, struct sim_work *earlier)
{
    if (!earlier || earlier->done)
        return;
    work->needs = must_grow(work->needs, work->need_count, sizeof(struct sim_work *));
    work->needs[work->need_count++] = work_hold(earlier);
}

void work_queue(struct sim_work *work)
{
    if (work->action.kind == MARKER && !work->need_count) {
        work->done = true;
        return;
    }
    work->older = newest_work;
    if (newest_work)
        newest_work->newer = work;
    newest_work = work_hold(work);
    model.counters[SIM_UNFINISHED] += work->action.kind != MARKER;
}

struct sim_work *work_behind_context(struct sim_context *context)
{
    struct sim_work *all = work_marker(context);
    for (struct sim_work *work = newest_work; work; work = work->older)
        if (work->context == context && !work->followed)
            work_needs(all, work);
    work_queue(all);
    return all;
}

void work_finish(struct sim_work *work)
{
    if (work->older)
        work->older->newer = work->newer;
    *(work->newer ? &work->newer->older : &newest_work) = work->older;
    model.counters[SIM_UNFINISHED] -= work->action.kind != MARKER;
    model.sms_held[work->context->device] -= work->sms;
    for (size_t i = 0; i < work->need_count; i++)
        work_release(work->needs[i]);
    free(work->needs);
    free(work->action.bytes);
    work->need_count = 0;
    work->done = true;
    work_release(work);
}

void works_reset(void)
{
    /* Oldest first, as if each had run. */
    struct sim_work *work = newest_work;
    while (work && work->older)
        work = work->older;
    for (struct sim_work *newer; work; work = newer) {
        newer = work->newer;
        work_finish(work);
    }
}

const char *work_name(const struct sim_work *work)
{
    static const char *const names[] = {"marker",        "kernel",     "copy",        "memset",
                                        "host function", "value wait", "value write", "free"};
    return work->action.kind == KERNEL ? work->action.kernel->description.name
                                       : names[work->action.kind];
}
