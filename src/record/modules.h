/* The program and its libraries. One enters the record when it is first seen on a stack, so the
 * record still names it after a dlclose. */
#ifndef ASYNCFILL_RECORD_MODULES_H
#define ASYNCFILL_RECORD_MODULES_H

#include "record/digest.h"

struct module {
    uint32_t number; /* in the record */
    bool permanent;  /* no dlclose can remove it */
    bool recorder;
    uint64_t key;
    char id[ID_TEXT_SIZE];
    char path[RECORD_TEXT_MAX];
};

/* Where an instruction lies. */
struct code_address {
    const struct module *module; /* NULL if in none */
    uint64_t offset;             /* its address in the file */
    const uint8_t *frame_index;  /* .eh_frame_hdr, or NULL */
};

bool modules_start(void);
struct code_address modules_find(uintptr_t address);

/* Changes whenever a library is unloaded. */
uint64_t modules_generation(void);

#endif
