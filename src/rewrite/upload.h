#ifndef ASYNCFILL_REWRITE_UPLOAD_H
#define ASYNCFILL_REWRITE_UPLOAD_H

#include "track/call.h"

/* Why the memory at the two ends of an upload of one line keeps it from being rewritten. */
enum reason upload_check(const struct call *call);

#endif
