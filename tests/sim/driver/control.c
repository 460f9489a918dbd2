/* Settings, counters, the environment, and the life of the process. */
#include "model.h"

#include "sim/fill/sim_kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *variable;
    uint64_t initial;
} settings[SIM_SETTING_COUNT] = {
#define SETTING(name, initial) [name] = {#name, initial}
    SETTING(SIM_DEVICES, 2),
    SETTING(SIM_CAPACITY, 16ULL << 30),
    SETTING(SIM_SMS, 8),
    SETTING(SIM_HMM, 0),
    SETTING(SIM_LATE_SOURCE, 0),
    SETTING(SIM_STAGING_MAX, 1 << 20),
    SETTING(SIM_MODULE_ERROR, 0),
    SETTING(SIM_DRIVER_VERSION, 0), /* as built */
    SETTING(SIM_QUERY_PATIENCE, 3),
    SETTING(SIM_DEADLOCK_MS, 2000),
    SETTING(SIM_BACKGROUND_US, 0),
    SETTING(SIM_POOLS, 1),
    SETTING(SIM_FAULT_ERROR, CUDA_ERROR_ILLEGAL_ADDRESS),
#undef SETTING
};

static const char *const counter_names[SIM_COUNTER_COUNT] = {
    "calls",        "host_waits",   "unfinished", "kernels_run",    "legacy_work",
    "early_starts", "device_bytes", "failures",   "graph_launches", "executable_graphs"};

static bool background_running;

static void *run_in_background(void *unused)
{
    model_lock();
    while (model.settings[SIM_BACKGROUND_US] && !model.shut_down) {
        useconds_t period = (useconds_t)model.settings[SIM_BACKGROUND_US];
        schedule_everything();
        model_unlock();
        usleep(period);
        model_lock();
    }
    background_running = false;
    model_unlock();
    return unused;
}

EXPORT void sim_set(enum sim_setting setting, uint64_t value)
{
    if (setting >= SIM_SETTING_COUNT || (setting == SIM_DEVICES && value > MAX_DEVICES))
        fatal(EXIT_FAILURE, "setting %d cannot be %llu", (int)setting, (unsigned long long)value);
    model_lock();
    model.settings[setting] = value;
    pthread_t thread;
    if (setting == SIM_BACKGROUND_US && value && !background_running)
        background_running =
            !pthread_create(&thread, NULL, run_in_background, NULL) && !pthread_detach(thread);
    model_unlock();
}

EXPORT uint64_t sim_count(enum sim_counter counter)
{
    model_lock();
    uint64_t count = model.counters[counter];
    model_unlock();
    return count;
}

EXPORT void sim_reseed(uint64_t seed, enum sim_policy policy)
{
    model_lock();
    model.random = seed * 0x9e3779b97f4a7c15U;
    model.policy = policy;
    model_unlock();
}

EXPORT void sim_reset(uint64_t seed, enum sim_policy policy)
{
    model_lock();
    works_reset();
    contexts_reset();
    graphs_sweep(NULL);
    pools_reset();
    mappings_reset();
    variables_reset();
    addresses_reset();
    calls_reset();
    memset(model.counters, 0, sizeof model.counters);
    for (size_t i = 0; i < SIM_SETTING_COUNT; i++)
        model.settings[i] = settings[i].initial;
    model.settings[SIM_DRIVER_VERSION] = (uint64_t)built_version;
    model.forked = false;
    model.generation++;
    model_unlock();
    sim_reseed(seed, policy);
}

EXPORT void sim_progress(void)
{
    model_lock();
    schedule_everything();
    model_unlock();
}

static uint64_t number(const char *variable, const char *text)
{
    char *end = NULL;
    uint64_t value = text ? strtoull(text, &end, 0) : 0;
    if (end == text || *end)
        fatal(EXIT_FAILURE, "%s needs a number where it has \"%s\"", variable, text ? text : "");
    return value;
}

static enum sim_policy policy_named(const char *name)
{
    static const char *const names[] = {"lazy", "newest", "seeded", "eager"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (!name || strcmp(name, names[i]) == 0)
            return (enum sim_policy)i;
    fatal(EXIT_FAILURE, "SIM_POLICY is lazy, newest, seeded or eager, not \"%s\"", name);
}

static void read_failure(const char *variable, void (*arm)(const char *, uint64_t, int))
{
    const char *value = getenv(variable);
    if (!value)
        return;
    char *copy = strdup(value);
    char *rest = copy;
    const char *name = strsep(&rest, ":");
    uint64_t nth = number(variable, strsep(&rest, ":"));
    arm(name, nth, (int)number(variable, rest));
    free(copy);
}

static void read_hidden(void)
{
    const char *value = getenv("SIM_HIDE");
    char *copy = value ? strdup(value) : NULL;
    for (char *rest = copy; rest;)
        sim_hide(strsep(&rest, ","));
    free(copy);
}

/* The real driver is of no use in the child of a process that had initialised it. */
static void enter_child(void)
{
    model.forked = model.initialised;
    background_running = false;
    model_unlock();
}

__attribute__((constructor)) static void start(void)
{
    const char *seed = getenv("SIM_SEED");
    sim_reset(seed ? number("SIM_SEED", seed) : 0, policy_named(getenv("SIM_POLICY")));
    model.trace = getenv("SIM_TRACE") != NULL;
    for (size_t i = 0; i < SIM_SETTING_COUNT; i++) {
        const char *value = getenv(settings[i].variable);
        if (value)
            sim_set((enum sim_setting)i, number(settings[i].variable, value));
    }
    read_failure("SIM_FAIL", sim_fail_call);
    read_failure("SIM_FAIL_FROM", sim_fail_from);
    read_hidden();
    pthread_atfork(model_lock, model_unlock, enter_child);
    sim_register_fill_kernels();
}

__attribute__((destructor)) static void write_report(void)
{
    const char *path = getenv("SIM_REPORT");
    FILE *file = path && !model.forked ? fopen(path, "w") : NULL;
    if (!file)
        return;
    model_lock();
    for (size_t i = 0; i < entry_count; i++)
        if (entries[i].calls)
            fprintf(file, "%s %llu\n", entries[i].symbol, (unsigned long long)entries[i].calls);
    for (size_t i = 0; i < SIM_COUNTER_COUNT; i++)
        fprintf(file, "%s %llu\n", counter_names[i], (unsigned long long)model.counters[i]);
    model_unlock();
    fclose(file);
}
