/* The symbols of launched kernels, as the driver gives them from CUDA 12.4. */
#ifndef ASYNCFILL_RECORD_KERNEL_NAMES_H
#define ASYNCFILL_RECORD_KERNEL_NAMES_H

#include <stdbool.h>
#include <stdint.h>

struct kernel_name {
    uint64_t function;
    uint32_t text; /* 0 for a kernel with no symbol */
    unsigned generation;
};

/* The symbol of a CUfunction or CUkernel that has just been launched, or NULL. Never under the
 * recorder's lock: the driver may wait for a host function that needs it. */
const char *kernel_names_ask(uint64_t function);

/* Both under that lock. The first leaves `name` alone if it is still the function's, which spares a
 * visit to the table, and otherwise fills it or clears it. */
bool kernel_names_find(uint64_t function, struct kernel_name *name);
uint32_t kernel_names_learn(uint64_t function, const char *symbol);

/* The same for a symbol that is known, which may be NULL. */
uint32_t kernel_names_intern(const char *symbol);

/* Before handles are given up, since they come back for other kernels. Needs no lock. */
void kernel_names_forget(void);

#endif
