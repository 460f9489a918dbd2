#include "base/protection.inc"
#include "hook/stubs.h"

#define FLOATS (8 * ARGUMENT_WORDS)
#define RECORD (FLOATS + 8 * ARGUMENT_FLOATS)
#define IN_REGISTERS 48
#define ON_STACK (FLOATS - IN_REGISTERS)

    .macro function name
    .balign 16
    .type \name, @function
\name:
    .cfi_startproc
    endbr64
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .endm

    .macro unframe
    leave
    .cfi_def_cfa %rsp, 8
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

    .macro copy_stack_words from, from_offset, to, to_offset
    .set at, 0
    .rept ON_STACK / 16
    movups \from_offset + at(\from), %xmm8
    movups %xmm8, \to_offset + at(\to)
    .set at, at + 16
    .endr
    .endm

    .section .text.hot, "ax", @progbits

/* %r11d holds the slot. */
    .macro fast_stub name, to
    .balign 16
\name:
    endbr64
    movd %r11d, %xmm0
    jmp \to
    .endm

    .macro gather name, to
function \name
    sub $RECORD, %rsp
    mov %rdi, 0(%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %r8, 32(%rsp)
    mov %r9, 40(%rsp)
    copy_stack_words %rbp, 16, %rsp, IN_REGISTERS
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movq %xmm\n, FLOATS + 8 * \n(%rsp)
    .endr
    mov %r11d, %edi
    mov %rsp, %rsi
    call \to
    unframe
    ret
end \name
    .endm

    .globl arguments_invoke
    .hidden arguments_invoke
function arguments_invoke
    sub $ON_STACK, %rsp
    mov %rdi, %rax
    mov %rsi, %r11
    copy_stack_words %rax, IN_REGISTERS, %rsp, 0
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movq FLOATS + 8 * \n(%rax), %xmm\n
    .endr
    mov 0(%rax), %rdi
    mov 8(%rax), %rsi
    mov 16(%rax), %rdx
    mov 24(%rax), %rcx
    mov 32(%rax), %r8
    mov 40(%rax), %r9
    call *%r11
    unframe
    ret
end arguments_invoke

    .macro loader_stub name, as_glibc
function \name
    sub $LOADER_CALL_BYTES, %rsp
    mov %rdi, 0(%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov 8(%rbp), %rax
    mov %rax, 24(%rsp)
    movl $row, 32(%rsp)
    movl $\as_glibc, 36(%rsp)
    mov %rsp, %rdi
    call hook_loader
    mov %rdx, %r11
    mov 0(%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    unframe
    test %rax, %rax
    jz 1f
    jmp *%rax
1:  mov %r11, %rax
    ret
end \name
    .endm

    .macro stub_body
    endbr64
    mov $slot, %r11d
    jmp *hook_aims + 8 * slot(%rip)
    .endm

#include "hook/stubs.inc"
