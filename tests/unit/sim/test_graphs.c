/* Chains of kernel nodes, and their updates. */
#include "context_fixture.h"

#include <stdio.h>

/* Stores a value in x, and then moves x to y. */
static struct {
    CUgraph graph;
    CUgraphNode nodes[2];
    CUgraphExec executable;
} chain;

static CUDA_KERNEL_NODE_PARAMS node_of(const char *name, void **parameters)
{
    return (CUDA_KERNEL_NODE_PARAMS){.func = function_named(name),
                                     .gridDimX = 1,
                                     .gridDimY = 1,
                                     .gridDimZ = 1,
                                     .blockDimX = 1,
                                     .blockDimY = 1,
                                     .blockDimZ = 1,
                                     .kernelParams = parameters};
}

static void build_chain(uint32_t value)
{
    CUDA_KERNEL_NODE_PARAMS first = node_of("store", (void *[]){&f.x, &value});
    CUDA_KERNEL_NODE_PARAMS second = node_of("move", (void *[]){&f.y, &f.x});
    OK(cuGraphCreate(&chain.graph, 0));
    OK(cuGraphAddKernelNode(&chain.nodes[0], chain.graph, NULL, 0, &first));
    OK(cuGraphAddKernelNode(&chain.nodes[1], chain.graph, chain.nodes, 1, &second));
    OK(cuGraphInstantiateWithFlags(&chain.executable, chain.graph, 0));
}

static CUresult update(size_t index, CUDA_KERNEL_NODE_PARAMS node)
{
    return cuGraphExecKernelNodeSetParams(chain.executable, chain.nodes[index], &node);
}

static CUresult update_value(uint32_t value)
{
    return update(0, node_of("store", (void *[]){&f.x, &value}));
}

START_TEST(update_and_destruction_spare_queued_launches)
{
    CUdeviceptr later = pinned_word();
    sim_reseed(0, SIM_NEWEST);
    build_chain(1);
    OK(cuGraphLaunch(chain.executable, f.non_blocking[0]));
    OK(update_value(2));
    OK(update(1, node_of("move", (void *[]){&later, &f.x})));
    OK(cuGraphLaunch(chain.executable, f.non_blocking[0]));
    ck_assert_uint_eq(sim_count(SIM_EXECUTABLE_GRAPHS), 1);
    OK(cuGraphExecDestroy(chain.executable));
    ck_assert_uint_eq(sim_count(SIM_EXECUTABLE_GRAPHS), 0);
    OK(cuCtxSynchronize());
    ck_assert(peek(f.y) == 1 && peek(later) == 2);
    ck_assert_uint_eq(sim_count(SIM_GRAPH_LAUNCHES), 2);
}

START_TEST(update_changes_function_and_shape)
{
    struct description *seen;
    OK(cuMemHostAlloc((void **)&seen, sizeof *seen, 0));
    build_chain(1);
    CUDA_KERNEL_NODE_PARAMS node = node_of("describe", (void *[]){&seen});
    node.gridDimX = 3;
    node.blockDimX = 5;
    node.sharedMemBytes = 7;
    OK(update(1, node));
    node.gridDimX = 0;
    RETURNS(update(1, node), CUDA_ERROR_INVALID_VALUE);
    OK(cuGraphLaunch(chain.executable, NULL));
    OK(cuCtxSynchronize());
    ck_assert(seen->grid == 3 && seen->block == 5 && seen->shared_bytes == 7 && !peek(f.y));
}

START_TEST(launch_follows_the_previous_one_in_any_stream)
{
    build_chain(1);
    OK(cuGraphLaunch(chain.executable, f.non_blocking[0]));
    OK(cuGraphLaunch(chain.executable, f.non_blocking[1]));
    OK(cuStreamSynchronize(f.non_blocking[1]));
    ck_assert_uint_eq(sim_count(SIM_KERNELS_RUN), 4);
}

START_TEST(legacy_launch_is_a_barrier)
{
    build_chain(1);
    store(f.blocking[0], pinned_word(), 1);
    store(f.non_blocking[0], pinned_word(), 1);
    OK(cuGraphLaunch(chain.executable, NULL));
    store(f.blocking[1], pinned_word(), 1);
    OK(cuStreamSynchronize(f.blocking[1]));
    ck_assert_uint_eq(sim_count(SIM_UNFINISHED), 1);
    ck_assert_uint_eq(sim_count(SIM_LEGACY_WORK), 1);
}

START_TEST(update_needs_its_own_source)
{
    build_chain(1);
    CUgraphExec older = chain.executable;
    CUgraphNode older_node = chain.nodes[0];
    if (_i)
        OK(cuGraphDestroy(chain.graph));
    build_chain(1);
    chain.executable = older;
    RETURNS(update_value(2), CUDA_ERROR_INVALID_VALUE);
    chain.nodes[0] = older_node;
    RETURNS(update_value(2), _i ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS);
}

START_TEST(update_keeps_the_context)
{
    CUcontext other;
    build_chain(1);
    OK(cuDevicePrimaryCtxRetain(&other, 1));
    OK(cuCtxSetCurrent(other));
    OK(cuModuleLoadData(&f.module, "image"));
    RETURNS(update_value(2), CUDA_ERROR_INVALID_VALUE);
}

START_TEST(only_a_node_that_began_with_dynamic_parallelism_may_have_it)
{
    sim_mark_kernel("move", &(struct sim_kernel_traits){.launches_kernels = true});
    build_chain(1);
    CUDA_KERNEL_NODE_PARAMS nesting = node_of("move", (void *[]){&f.y, &f.x});
    RETURNS(update(0, nesting), CUDA_ERROR_INVALID_VALUE);
    OK(update(1, node_of("poll", (void *[]){&f.x})));
    OK(update(1, nesting));
    sim_mark_kernel("move", &(struct sim_kernel_traits){0});
}

START_TEST(node_tells_a_kernel_from_a_function)
{
    CUlibrary library;
    CUkernel kernel;
    OK(cuLibraryLoadData(&library, "image", NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "poll"));
    build_chain(1);
    CUDA_KERNEL_NODE_PARAMS node = node_of("poll", (void *[]){&f.x});
    node.func = (CUfunction)kernel;
    RETURNS(update(1, node), CUDA_ERROR_INVALID_HANDLE);
    node.func = NULL;
    node.kern = kernel;
    OK(update(1, node));
    OK(cuKernelGetFunction(&node.func, kernel));
    OK(update(1, node));
    RETURNS(cuKernelGetFunction(&node.func, (CUkernel)node.func), CUDA_ERROR_INVALID_HANDLE);
}

START_TEST(graphs_end_with_their_context)
{
    build_chain(1);
    OK(cuDevicePrimaryCtxReset(0));
    ck_assert_uint_eq(sim_count(SIM_EXECUTABLE_GRAPHS), 0);
    RETURNS(cuGraphExecDestroy(chain.executable), CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuGraphDestroy(chain.graph), CUDA_ERROR_INVALID_VALUE);
}

/* The new module's functions get the old handles. */
START_TEST(graph_of_an_unloaded_module_ends_the_process)
{
    build_chain(1);
    OK(cuModuleUnload(f.module));
    OK(cuModuleLoadData(&f.module, "image"));
    ck_assert(function_named("move") && function_named("store"));
    ck_assert_ptr_nonnull(freopen("/dev/null", "w", stderr));
    if (_i)
        update_value(2);
    else
        cuGraphLaunch(chain.executable, NULL);
}

START_TEST(instantiating_and_destroying_break_a_capture_unless_relaxed)
{
    bool relaxed = _i % 2;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUgraph captured;
    build_chain(1);
    OK(cuStreamBeginCapture(f.non_blocking[0], CU_STREAM_CAPTURE_MODE_GLOBAL));
    if (relaxed)
        OK(cuThreadExchangeStreamCaptureMode(&mode));
    if (_i < 2)
        cuGraphInstantiateWithFlags(&chain.executable, chain.graph, 0);
    else if (_i < 4)
        cuGraphExecDestroy(chain.executable);
    else
        cuGraphDestroy(chain.graph);
    RETURNS(cuStreamEndCapture(f.non_blocking[0], &captured),
            relaxed ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

START_TEST(failed_graph_calls_do_nothing)
{
    build_chain(1);
    sim_fail_call("cuGraphExecKernelNodeSetParams_v2", 1, CUDA_ERROR_UNKNOWN);
    RETURNS(update_value(2), CUDA_ERROR_UNKNOWN);
    sim_fail_call("cuGraphLaunch", 1, CUDA_ERROR_UNKNOWN);
    RETURNS(cuGraphLaunch(chain.executable, NULL), CUDA_ERROR_UNKNOWN);
    OK(cuGraphLaunch(chain.executable, NULL));
    OK(cuCtxSynchronize());
    ck_assert_uint_eq(peek(f.y), 1);
    ck_assert_uint_eq(sim_count(SIM_GRAPH_LAUNCHES), 1);
    ck_assert_uint_eq(sim_calls("cuGraphAddKernelNode_v2"), 2);
}

void add_graph_tests(TCase *tests)
{
    tcase_add_test(tests, update_and_destruction_spare_queued_launches);
    tcase_add_test(tests, update_changes_function_and_shape);
    tcase_add_test(tests, launch_follows_the_previous_one_in_any_stream);
    tcase_add_test(tests, legacy_launch_is_a_barrier);
    tcase_add_loop_test(tests, update_needs_its_own_source, 0, 2);
    tcase_add_test(tests, update_keeps_the_context);
    tcase_add_test(tests, only_a_node_that_began_with_dynamic_parallelism_may_have_it);
    tcase_add_test(tests, node_tells_a_kernel_from_a_function);
    tcase_add_test(tests, graphs_end_with_their_context);
    tcase_add_loop_exit_test(tests, graph_of_an_unloaded_module_ends_the_process,
                             SIM_EXIT_UNDEFINED, 0, 2);
    tcase_add_loop_test(tests, instantiating_and_destroying_break_a_capture_unless_relaxed, 0, 6);
    tcase_add_test(tests, failed_graph_calls_do_nothing);
}
