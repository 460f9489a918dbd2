/* The fatbin and the portable PTX, as read-only data. The driver wants PTX to end with a zero. */
#include "base/protection.inc"

    .macro image name, file
    .balign 64
    .globl \name
    .hidden \name
    .type \name, %object
\name:
    .incbin "\file"
    .byte 0
    .size \name, . - \name
    .endm

    .section .rodata
    image fill_image, fill.fatbin
    image fill_portable_image, portable.ptx
