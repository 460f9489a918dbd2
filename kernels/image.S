/* The fatbin, as read-only data. */
#include "base/protection.inc"

    .section .rodata
    .balign 64
    .globl fill_image
    .hidden fill_image
    .type fill_image, %object
fill_image:
    .incbin "fill.fatbin"
    .size fill_image, . - fill_image
