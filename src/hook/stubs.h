/* What the assembly and the C share. Every hooked function is a stub that passes its slot's number
 * and its arguments to hook_dispatch. The first slots are the rows of entries.def, whose stubs are
 * exported; the rest are given out for the functions that dlsym and the resolver return. */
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

int hook_dispatch(unsigned slot, struct arguments *arguments);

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
