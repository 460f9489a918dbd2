#ifndef ASYNCFILL_REWRITE_CONSTANT_H
#define ASYNCFILL_REWRITE_CONSTANT_H

#include "track/call.h"

/* Whether the upload is likely to become a fill that waits for no unfinished work. */
bool constant_would_skip_wait(const struct call *call);

#endif
