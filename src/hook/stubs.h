/* What the assembly and the C share. Every hooked function is a stub that jumps to its slot's aim,
 * with the slot's number in a spare register. The first slots are the rows of entries.def, whose
 * stubs are exported; the rest are for the functions that dlsym and the resolver return. */
#ifndef ASYNCFILL_HOOK_STUBS_H
#define ASYNCFILL_HOOK_STUBS_H

#include "base/arguments.h"

#define STUB_BYTES 16
#define STUB_SLOTS 4096
#define LOADER_CALL_BYTES 48 /* struct loader_call, rounded up to keep the stack aligned */

#ifndef __ASSEMBLER__
#pragma GCC visibility push(hidden)
/* STUB_SLOTS stubs of STUB_BYTES each. */
extern const char hook_stubs[];

extern const void *_Atomic hook_aims[STUB_SLOTS];

/* The aims. These two gather the arguments into one record for the function of the same name. */
extern const char hook_dispatch_stub[], fast_passive_stub[];
int hook_dispatch(unsigned slot, struct arguments *arguments);
int fast_passive(unsigned slot, struct arguments *arguments);

/* These leave the arguments where they are. The slot's number follows them as the bits of a float,
 * since that register is free and no integer one is. */
#define FAST_PATH(id, name) extern const char name##_stub[];
#include "hook/fast_paths.def"
#undef FAST_PATH

/* The functions of loader.def depend on who calls them, so their stubs ask what to do and then
 * jump. Each has two: the export, which stands for the next definition, and one that stands for
 * glibc's, for a program that goes looking for that. */
struct loader_call {
    union {
        void *pointer;
        const char *text;
        long number;
    } argument[3];
    const void *caller;
    unsigned function; /* a row of loader.def */
    unsigned as_glibc;
};

struct verdict {
    void *jump;  /* the function to jump to with the caller's arguments, or NULL */
    void *value; /* what to return if there is none */
};

struct verdict hook_loader(const struct loader_call *call);

#define LOADER(id, name) extern const char hook_glibc_##name[];
#include "hook/loader.def"
#undef LOADER
#pragma GCC visibility pop
#endif

#endif
