/* The driver's two other ways to hand out functions. */
#include "hook/loader.h"
#include "hook/slots.h"
#include "order/flush.h"
#include "track/process.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum {
    UUID_BYTES = 16
};

/* The private tables that are known to submit no work. */
static const char *const harmless_tables[] = {
    /* the runtime's */
    "263e88607cd2614392f6bbd5006dfa7e",
    "42d85a8123f6cb478298f6e78a3aecdc",
    "6bd5fb6c5bf4e74a8987d93912fd9df9",
    "a094798c2e742e7493f20800200c0a66",
    "c693336e1121df11a8c368f355d89593",
    "d4082055bde6704b8d34ba123c66e1f2",
    "f8cff95121468b4eb9e2fb469e7c0dd9",
    /* cuBLAS's and cuFFT's */
    "21318c60971432488ca641ff7324c8f2",
    "6e163fbeb958444d835ce182aff1991e",
    /* NVRTC's and nvJitLink's, for the cache of compiled code */
    "da9151d33ae6cc41a5c04f26d533e328",
    /* NVML's */
    "69a28e9f24498b47b030c5da330ea4e9",
};

/* A driver that forwards to a second library, as under WSL2, may return that one's functions. */
static const struct entry *entry_of(void *function)
{
    const struct entry *entry = entry_by_address(function);
    Dl_info info;
    if (entry || !object_is_driver(loader_object(function)) || !dladdr(function, &info))
        return entry;
    return info.dli_saddr == function && info.dli_sname ? entry_by_name(info.dli_sname) : NULL;
}

/* When another interposer answered, the driver's own answer tells which function it stands for. */
static const struct entry *identify(const struct call *call, void *function)
{
    const struct entry *entry = entry_of(function);
    void *own_resolver = entry_address(entry_by_name(call->facts.entry));
    if (entry || !own_resolver || own_resolver == call->target)
        return entry;
    struct arguments again = *call->arguments;
    again.word[1] = (uintptr_t)&function;
    return arguments_invoke(&again, own_resolver) == CUDA_SUCCESS ? entry_of(function) : NULL;
}

/* The driver picks the version and the variant; both signatures return it in the same place. */
static void after_resolve(struct call *call)
{
    void **function = call_pointer(call, 1);
    if (call_succeeded(call) && function && *function)
        *function = slot_wrap(identify(call, *function), *function);
}

static void after_export_table(struct call *call)
{
    const unsigned char *uuid = call_pointer(call, 1);
    if (!call_succeeded(call) || !uuid)
        return;
    char text[2 * UUID_BYTES + 1];
    for (size_t i = 0; i < UUID_BYTES; i++)
        snprintf(text + 2 * i, 3, "%02x", uuid[i]);
    for (size_t i = 0; i < sizeof harmless_tables / sizeof *harmless_tables; i++)
        if (strcmp(text, harmless_tables[i]) == 0)
            return;
    process_bypass("a library may submit work through the driver's private table ", text);
    flush(call, FLUSH_ORDER);
}

const struct handler resolve_handler = {.after = after_resolve, .needs = NEEDED_ALWAYS};
const struct handler export_table_handler = {.after = after_export_table};
