/* Watches for code that is linked to a driver or loader function which we do not export. */
#ifndef ASYNCFILL_TRACK_IMPORTS_H
#define ASYNCFILL_TRACK_IMPORTS_H

#include "base/dynamic.h"

#include <stdbool.h>

/* Once, at start-up. escapes() says whether an import of this name would reach the driver unseen;
 * it is called without the loader's lock, and only for names that known() does not list. */
void imports_watch(bool (*known)(const char *name), bool (*escapes)(const char *name));

/* The calling thread is about to open a library. */
void imports_opening(void);

/* Looks at any objects loaded since the last time. False once calls may go round the hooks. */
bool imports_are_hooked(void);

/* Looks whether or not calls go round the hooks. */
void imports_scan(void);

EARLY static inline bool is_api_name(const char *name)
{
    return starts_with(name, "asyncfill_");
}

/* Driver functions are "cu" and a capital; cudnn, cublas and curl are not. */
EARLY static inline bool is_driver_name(const char *name)
{
    return name && name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
}

/* Before 2.34, glibc exports the functions behind dlsym and dlopen, and some tools call them. */
EARLY static inline bool is_private_loader_name(const char *name)
{
    return same_name(name, "_dl_sym") || same_name(name, "_dl_vsym") ||
           same_name(name, "__libc_dlsym") || same_name(name, "__libc_dlvsym") ||
           same_name(name, "__libc_dlopen_mode");
}

#endif
