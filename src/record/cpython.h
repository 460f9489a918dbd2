/* Reads CPython's private structures, as each version lays them out on a 64-bit system. A thread's
 * frames, and the code and strings that they hold, stand still while it is in a call. Those of
 * another thread are read between peek_begin and peek_end. */
#ifndef ASYNCFILL_RECORD_CPYTHON_H
#define ASYNCFILL_RECORD_CPYTHON_H

#include "record/format.h"

#include <stdbool.h>

struct cpython;

/* These take PyCode_Type, and read only its own bytes. */
bool cpython_has_plain_objects(const void *code_type);
bool cpython_is_ready(const void *code_type);
const struct cpython *cpython_find(unsigned minor_version, const void *code_type); /* or NULL */

struct cpython_frame {
    const void *code;
    size_t offset; /* of the instruction, in bytes */
    uint64_t key;  /* differs for other code, even at the address of code that was freed */
};

/* The two steps from a PyThreadState to its innermost frame. Either may give NULL. */
const void *cpython_link(const struct cpython *python, const void *thread);
const void *cpython_follow(const struct cpython *python, const void *link);

/* Whether a frame and its callers look as they should. It asks the kernel before it reads. */
bool cpython_check(const struct cpython *python, const void *frame);

/* Innermost first. Returns how many. */
size_t cpython_frames(const struct cpython *python, const void *frame, struct cpython_frame *frames,
                      size_t room);

/* Stands for all that cpython_frames would give, and is quicker. 0 if no frame runs Python code.
 * Only for the calling thread's frames. */
uint64_t cpython_hash(const struct cpython *python, const void *frame, size_t room);

/* Texts are UTF-8, but for the bytes of a path that were not. */
void cpython_file(const struct cpython *python, const void *code, char text[RECORD_TEXT_MAX]);
void cpython_function(const struct cpython *python, const void *code, char text[RECORD_TEXT_MAX]);
uint32_t cpython_line(const struct cpython *python, const struct cpython_frame *frame);

#endif
