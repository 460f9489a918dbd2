/* Finds cudart's public functions in a binary that has no symbols. Each loads the address of its
 * own name, to tell profilers. */
#ifndef ASYNCFILL_REPORT_STRIPPED_H
#define ASYNCFILL_REPORT_STRIPPED_H

#include "report/binary.h"

/* The name of the runtime function that holds this address, or NULL. x86-64 only. */
const char *stripped_runtime_name(const struct binary *binary, uint64_t offset);

#endif
