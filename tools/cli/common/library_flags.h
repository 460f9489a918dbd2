/* The library's options, as flags that set their variables. */
#ifndef ASYNCFILL_CLI_LIBRARY_FLAGS_H
#define ASYNCFILL_CLI_LIBRARY_FLAGS_H

#include "base/options.h"
#include "common/flags.h"

/* After parsing, options_load(environ) gives the values in force. */
struct flag_set library_flags(void);

/* Whether a flag set the option, rather than the caller's environment. */
bool library_flag_given(enum option_id id);

/* "ASYNCFILL_COPY_MAX" for OPTION_COPY_MAX. */
const char *library_variable(enum option_id id);

#endif
