/* Graphs that are plain chains of kernel nodes. Each node may be given any launch, so a few lengths
 * serve every sequence. All calls come under the hold's lock. */
#ifndef ASYNCFILL_REWRITE_CHAINS_H
#define ASYNCFILL_REWRITE_CHAINS_H

#include "rewrite/node.h"
#include "track/context.h"

/* Every length up to CHAIN_SHORT, and then powers of two. Even a graph of one kernel takes less
 * time than its launch. */
enum {
    CHAIN_SHORT = 8,
    CHAIN_MOST = 64
};

/* Whether the driver has what chains need. */
bool chains_are_supported(void);

enum chain_result {
    CHAIN_LAUNCHED,
    CHAIN_MISSING, /* nothing was submitted, as with the rest */
    CHAIN_WANTED   /* and it has been missed often enough to be built */
};

/* These act in the stream's context, which is current. */
enum chain_result chains_launch(const struct stream *stream, struct node *const *nodes,
                                size_t length);
void chains_build(const struct stream *stream, struct node *const *nodes, size_t length);

void chains_forget(void);

#endif
