#ifndef ASYNCFILL_REWRITE_BATCH_H
#define ASYNCFILL_REWRITE_BATCH_H

#include "track/call.h"

/* Whether the decoded call will be offered for holding, which then raises its bar if it declines.
 */
bool batch_wants(const struct call *call);

/* Before a call that may change which launches are valid, or end their kernels. Its bar stands. */
void batch_forget(void);

#endif
