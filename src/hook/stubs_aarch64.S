#include "base/protection.inc"
#include "hook/stubs.h"

#define FLOATS (8 * ARGUMENT_WORDS)
#define RECORD (FLOATS + 8 * ARGUMENT_FLOATS)
#define IN_REGISTERS 64
#define ON_STACK (FLOATS - IN_REGISTERS)

/* By number, for assemblers that do not know the names. */
#define BTI_C hint #34
#define SIGN_RETURN hint #25; .cfi_window_save         /* paciasp */
#define AUTHENTICATE_RETURN hint #29; .cfi_window_save /* autiasp */

/* Leaves the return address, without its signature, in x10. */
    .macro function name
    .balign 16
    .type \name, %function
\name:
    .cfi_startproc
    BTI_C
    mov x10, x30
    SIGN_RETURN
    stp x29, x30, [sp, #-16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    .endm

    .macro unframe
    mov sp, x29
    ldp x29, x30, [sp], #16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    AUTHENTICATE_RETURN
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

    .macro copy_stack_words from, from_offset, to, to_offset
    .set at, 0
    .rept ON_STACK / 16
    ldp x10, x11, [\from, #(\from_offset + at)]
    stp x10, x11, [\to, #(\to_offset + at)]
    .set at, at + 16
    .endr
    .endm

    .macro move_registers op, base
    \op d0, d1, [\base, #FLOATS]
    \op d2, d3, [\base, #(FLOATS + 16)]
    \op d4, d5, [\base, #(FLOATS + 32)]
    \op d6, d7, [\base, #(FLOATS + 48)]
    \op x0, x1, [\base]
    \op x2, x3, [\base, #16]
    \op x4, x5, [\base, #32]
    \op x6, x7, [\base, #48]
    .endm

    .text

/* w9 holds the slot. A function's landing pad accepts a jump through x16 or x17 alone. */
follow_aim:
    adrp x16, hook_aims
    add x16, x16, :lo12:hook_aims
    add x16, x16, w9, uxtw #3
    ldar x16, [x16]
    br x16

    .macro fast_stub name, to
    .balign 16
\name:
    BTI_C
    fmov s0, w9
    b \to
    .endm

    .macro gather name, to
function \name
    sub sp, sp, #RECORD
    move_registers stp, sp
    copy_stack_words x29, 16, sp, IN_REGISTERS
    mov w0, w9
    mov x1, sp
    bl \to
    unframe
    ret
end \name
    .endm

    .globl arguments_invoke
    .hidden arguments_invoke
function arguments_invoke
    sub sp, sp, #ON_STACK
    mov x9, x0
    mov x16, x1
    copy_stack_words x9, IN_REGISTERS, sp, 0
    move_registers ldp, x9
    blr x16
    unframe
    ret
end arguments_invoke

    .macro loader_stub name, as_glibc
function \name
    stp x0, x1, [sp, #-LOADER_CALL_BYTES]!
    stp x2, x10, [sp, #16]
    mov w9, #row
    mov w10, #\as_glibc
    stp w9, w10, [sp, #32]
    mov x0, sp
    bl hook_loader
    mov x16, x0
    mov x9, x1
    ldp x0, x1, [sp]
    ldr x2, [sp, #16]
    unframe
    cbz x16, 1f
    br x16
1:  mov x0, x9
    ret
end \name
    .endm

    .macro stub_body
    BTI_C
    mov w9, #slot
    b follow_aim
    .endm

#include "hook/stubs.inc"
