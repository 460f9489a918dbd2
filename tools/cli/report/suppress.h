/* Matching patterns against frames. */
#ifndef ASYNCFILL_REPORT_SUPPRESS_H
#define ASYNCFILL_REPORT_SUPPRESS_H

#include "record/pattern.h"
#include "report/debug.h"

/* patterns_load, with the memory given to the pool. Says why if it fails. */
struct patterns *suppress_load(const char *path);

bool suppress_frame_matches(const struct pattern *pattern, const struct frame *frame);

/* The findings that are suppressed on this stack, as a mask. Bit FINDING_COUNT stands for all. */
uint32_t suppress_findings(const struct patterns *patterns, const struct frames *stack);

#endif
