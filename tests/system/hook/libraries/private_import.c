/* A tool that calls the function behind dlsym where glibc still exports it. */
#include "libraries.h"

#include <stddef.h>

void *private_dlsym(void *, const char *, void *) __asm__("_dl_sym") __attribute__((weak));

int plugin_call(void)
{
    return private_dlsym && private_dlsym(NULL, "never defined", NULL) != NULL;
}
