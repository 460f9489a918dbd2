#include "context_fixture.h"

#include <pthread.h>

static void fork_capture(void)
{
    OK(cuStreamBeginCapture(f.blocking[0], CU_STREAM_CAPTURE_MODE_GLOBAL));
    store(f.blocking[0], f.x, 1);
    OK(cuEventRecord(f.event, f.blocking[0]));
    OK(cuStreamWaitEvent(f.blocking[1], f.event, 0));
    move(f.blocking[1], f.y, f.x);
}

START_TEST(graph_replays_its_work_in_order)
{
    CUgraph graph;
    CUgraphExec executable;
    sim_reseed(0, SIM_NEWEST);
    fork_capture();
    OK(cuEventRecord(f.event, f.blocking[1]));
    OK(cuStreamWaitEvent(f.blocking[0], f.event, 0));
    OK(cuStreamEndCapture(f.blocking[0], &graph));
    ck_assert_uint_eq(sim_count(SIM_UNFINISHED), 0);
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cuGraphDestroy(graph));
    for (int i = 0; i < 2; i++) {
        OK(cuMemsetD32(f.x, 0, 1));
        OK(cuMemsetD32(f.y, 0, 1));
        OK(cuGraphLaunch(executable, f.blocking[1]));
        OK(cuStreamSynchronize(f.blocking[1]));
        ck_assert_uint_eq(peek(f.y), 1);
    }
}

START_TEST(fork_must_be_joined)
{
    CUgraph graph;
    fork_capture();
    RETURNS(cuStreamEndCapture(f.blocking[0], &graph), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

static void assert_ends(CUstream stream, bool invalidated)
{
    CUgraph graph;
    RETURNS(cuStreamEndCapture(stream, &graph),
            invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS);
}

START_TEST(legacy_work_breaks_a_blocking_streams_capture)
{
    CUstream stream = _i ? f.blocking[0] : f.non_blocking[0];
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    RETURNS(cuMemsetD8(f.x, 0, 1), _i ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_SUCCESS);
    assert_ends(stream, _i);
}

START_TEST(synchronise_breaks_any_capture)
{
    OK(cuStreamBeginCapture(f.non_blocking[0], CU_STREAM_CAPTURE_MODE_RELAXED));
    RETURNS(_i ? cuCtxSynchronize() : cuStreamSynchronize(f.non_blocking[0]),
            CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_ends(f.non_blocking[0], true);
}

static const struct {
    CUstreamCaptureMode capture, caller;
    bool other_thread, forbidden;
} modes[] = {
    {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_GLOBAL, false, true},
    {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_GLOBAL, true, true},
    {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, true, false},
    {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_RELAXED, false, false},
    {CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, CU_STREAM_CAPTURE_MODE_GLOBAL, false, true},
    {CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, CU_STREAM_CAPTURE_MODE_GLOBAL, true, false},
    {CU_STREAM_CAPTURE_MODE_RELAXED, CU_STREAM_CAPTURE_MODE_GLOBAL, false, false},
};

static void *allocate_in_mode(void *mode)
{
    OK(cuCtxSetCurrent(f.context));
    OK(cuThreadExchangeStreamCaptureMode(mode));
    cuMemAlloc(&f.y, 1);
    return NULL;
}

START_TEST(modes_decide_who_may_make_unsafe_calls)
{
    CUstreamCaptureMode mode = modes[_i].caller;
    pthread_t thread;
    OK(cuStreamBeginCapture(f.non_blocking[0], modes[_i].capture));
    if (modes[_i].other_thread)
        ck_assert(!pthread_create(&thread, NULL, allocate_in_mode, &mode) &&
                  !pthread_join(thread, NULL));
    else
        allocate_in_mode(&mode);
    assert_ends(f.non_blocking[0], modes[_i].forbidden);
}

START_TEST(waiting_for_anything_breaks_a_global_capture)
{
    OK(cuStreamBeginCapture(f.non_blocking[0], CU_STREAM_CAPTURE_MODE_GLOBAL));
    CUresult result = _i < 2 ? (_i ? cuEventQuery : cuEventSynchronize)(f.event)
                             : (_i % 2 ? cuStreamQuery : cuStreamSynchronize)(f.non_blocking[1]);
    RETURNS(result, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_ends(f.non_blocking[0], true);
}

static void run_graph(CUgraph graph)
{
    CUgraphExec executable;
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cuGraphLaunch(executable, f.blocking[0]));
    OK(cuStreamSynchronize(f.blocking[0]));
}

static CUDA_MEMCPY3D word_copy(CUdeviceptr to, CUdeviceptr from)
{
    return (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = from,
                           .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                           .dstDevice = to,
                           .WidthInBytes = sizeof(uint32_t),
                           .Height = 1,
                           .Depth = 1};
}

START_TEST(graph_may_be_built_by_hand)
{
    CUgraph graph;
    CUgraphNode first;
    CUgraphNode second;
    CUDA_MEMCPY3D copy = word_copy(f.y, f.x);
    sim_reseed(0, SIM_NEWEST);
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddMemsetNode(&first, graph, NULL, 0, &(CUDA_MEMSET_NODE_PARAMS){f.x, 0, 7, 4, 1, 1},
                            f.context));
    OK(cuGraphAddMemcpyNode(&second, graph, &first, 1, &copy, f.context));
    run_graph(graph);
    ck_assert_uint_eq(peek(f.y), 7);
}

#if CUDA_VERSION >= 13000
START_TEST(one_call_adds_any_node)
{
    CUgraph graph;
    CUgraphNode nodes[3];
    CUgraphNodeParams allocate = {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC, .alloc.bytesize = 4};
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddNode(&nodes[0], graph, NULL, NULL, 0, &allocate));
    CUdeviceptr block = allocate.alloc.dptr;
    CUgraphNodeParams set = {.type = CU_GRAPH_NODE_TYPE_MEMSET,
                             .memset = {block, 0, 7, 4, 1, 1, f.context}};
    CUgraphNodeParams copy = {.type = CU_GRAPH_NODE_TYPE_MEMCPY,
                              .memcpy.copyParams = word_copy(f.y, block)};
    OK(cuGraphAddNode(&nodes[1], graph, nodes, NULL, 1, &set));
    OK(cuGraphAddNode(&nodes[2], graph, nodes, NULL, 2, &copy));
    run_graph(graph);
    ck_assert_uint_eq(peek(f.y), 7);
}
#endif

void add_capture_tests(TCase *tests)
{
    tcase_add_loop_test(tests, waiting_for_anything_breaks_a_global_capture, 0, 4);
    tcase_add_test(tests, graph_may_be_built_by_hand);
#if CUDA_VERSION >= 13000
    tcase_add_test(tests, one_call_adds_any_node);
#endif
    tcase_add_test(tests, graph_replays_its_work_in_order);
    tcase_add_test(tests, fork_must_be_joined);
    tcase_add_loop_test(tests, legacy_work_breaks_a_blocking_streams_capture, 0, 2);
    tcase_add_loop_test(tests, synchronise_breaks_any_capture, 0, 2);
    tcase_add_loop_test(tests, modes_decide_who_may_make_unsafe_calls, 0, COUNT(modes));
}
