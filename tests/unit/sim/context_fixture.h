/* A context, two streams of each kind, some device words and a few kernels. */
#ifndef TESTS_SIM_CONTEXT_FIXTURE_H
#define TESTS_SIM_CONTEXT_FIXTURE_H

#include "harness/suite.h"
#include "sim/sim.h"

#include <cuda.h>

#define RETURNS(call, error) ck_assert_int_eq(call, error)
#define OK(call) RETURNS(call, CUDA_SUCCESS)

extern struct context_fixture {
    CUcontext context;
    CUmodule module;
    CUstream blocking[2], non_blocking[2];
    CUevent event;
    CUdeviceptr x, y; /* a word each */
} f;

/* What the kernel "describe" stores at its one argument. */
struct description {
    unsigned grid, block, shared_bytes;
    struct sim_texture_reference texture;
};

void fixture_start(uint64_t seed, enum sim_policy policy);

/* The kernel of that name in f.module. */
CUfunction function_named(const char *name);

/* Launch a kernel that stores a value, copies a word, or polls until a word is not zero. */
void store(CUstream stream, CUdeviceptr to, uint32_t value);
void move(CUstream stream, CUdeviceptr to, CUdeviceptr from);
void poll_flag(CUstream stream, CUdeviceptr flag, unsigned sms);

/* Launches a kernel that takes a word from the device heap, and stores its address in 8 bytes. */
CUresult take_from_heap(CUstream stream, CUdeviceptr to);

uint32_t peek(CUdeviceptr address);
CUdeviceptr pinned_word(void);

void add_order_tests(TCase *tests);
void add_transfer_tests(TCase *tests);
void add_memory_tests(TCase *tests);
void add_capacity_tests(TCase *tests);
void add_reach_tests(TCase *tests);
void add_capture_tests(TCase *tests);
void add_graph_tests(TCase *tests);
void add_launch_tests(TCase *tests);
void add_control_tests(TCase *tests);

#endif
