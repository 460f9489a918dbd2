/* Function names, as people read and type them. */
#ifndef ASYNCFILL_REPORT_NAMES_H
#define ASYNCFILL_REPORT_NAMES_H

#include <stdbool.h>

struct name {
    const char *full;  /* "void ns::f<int>(int)" */
    const char *brief; /* "ns::f" */
};

/* From a symbol, mangled or not. NULL gives two empty names. */
struct name name_of(const char *symbol);

/* Whether the glob matches either form, or the brief one less some of its namespaces. */
bool name_matches(const char *glob, struct name name);

bool name_starts(const char *text, const char *prefix);
const char *name_of_file(const char *path);

#endif
