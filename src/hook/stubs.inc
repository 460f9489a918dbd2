/* Lays out the stubs. The including file defines the macros `gather` and `fast_stub`, which lead to
 * a C function, `loader_stub`, for row number `row`, and `stub_body`, for slot number `slot`. */
    .macro aim kind, name
    .globl \name\()_stub
    .hidden \name\()_stub, \name
    \kind \name\()_stub, \name
    .endm

    .section .text.hot, "ax", %progbits
    aim gather, hook_dispatch
    aim gather, fast_passive
#define FAST_PATH(id, name) aim fast_stub, name
#include "hook/fast_paths.def"

    .text
    .set row, 0

    .macro loader_stubs name
    .globl \name, hook_glibc_\name
    .hidden hook_glibc_\name
    loader_stub \name, 0
    loader_stub hook_glibc_\name, 1
    .set row, row + 1
    .endm

#define LOADER(id, name) loader_stubs name
#include "hook/loader.def"

    .set slot, 0

    .macro stub name
    .balign STUB_BYTES
    .ifnb \name
    .globl \name
    .type \name, %function
    .size \name, STUB_BYTES
\name:
    .endif
    stub_body
    .set slot, slot + 1
    .endm

#define ENTRY(name, ...) stub name
#define TWINS(name, suffix, ...) stub name; stub name##suffix
#define GETTER(name) stub

    .balign STUB_BYTES
    .globl hook_stubs
    .hidden hook_stubs
hook_stubs:
    .cfi_startproc
#include "hook/entries.def"
    .rept STUB_SLOTS - slot
    stub
    .endr
    .cfi_endproc
