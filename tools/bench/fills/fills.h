// What the parts of the fill worker share.
#ifndef BENCH_FILLS_FILLS_H
#define BENCH_FILLS_FILLS_H

#include "protocol/check.h"

#include <functional>

using Call = std::function<void()>;

// A call to time, whose result has been checked. It is empty if the arena is too small.
struct Work {
    Call call;
    size_t bytes;
    int count = 0; // in a turn
};

// A box of bytes, `offset` into the arena, that should hold a repeated value.
struct Region {
    size_t offset, width, height, depth, pitch, slice_pitch;
};

constexpr size_t GUARD = 512;

extern char *arena;
extern size_t arena_size;
extern cudaStream_t stream;

// Ends the program on an error of the fill API.
void check_fill(int status);

// Poisons the region and its surroundings, calls, and ends the program unless exactly the region
// holds the value.
void verify(const Region &region, const void *value, size_t value_size, const Call &call);

// Each takes the requests of one row; see the top of its file.
Work line_work(const request &asked);
Work batch_work(const request &asked);
Work box_work(const request &asked);
Work upload_work(const request &asked);

#endif
