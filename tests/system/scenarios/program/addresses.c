/* However an address gets to a kernel, the barriers around that kernel still order its memory. Each
 * of these leaves the library unable to drop any more. */
#include "scenario.h"
#include "sim/sim.h"

#include <dlfcn.h>
#include <string.h>

/* s.table holds the address of s.x. */
static void expect_table_followed(struct fixture s)
{
    MUST(cudaDeviceSynchronize());
    LAUNCH(store_through, s.first, .src = s.table, .value = 7, SLOWLY);
    LAUNCH(store, s.second, .dst = s.other);
    clear(s.x);
    EXPECT_EQ(download(s.x), 0);
}

static word *holding(word *words, const word *address)
{
    return memcpy(words, &address, sizeof address);
}

void address_from_managed_memory_counts(void)
{
    struct fixture s = make_fixture();
    MUST(cudaMemcpy(s.table, holding(managed_words(2), s.x), sizeof s.x, cudaMemcpyHostToDevice));
    expect_table_followed(s);
}

void address_in_a_peer_copy_counts(void)
{
    struct fixture s = make_fixture();
    MUST(cudaMemcpyPeer(s.table, 0, holding(managed_words(2), s.x), 0, sizeof s.x));
    expect_table_followed(s);
}

static void copy_address(void *words)
{
    memcpy(words, (word *)words + 2, sizeof(void *));
}

void address_from_a_host_function_counts(void)
{
    struct fixture s = make_fixture();
    word *pinned = pinned_words(4);
    holding(pinned + 2, s.x);
    slow_work(s.first);
    MUST(cudaLaunchHostFunc(s.first, copy_address, pinned));
    MUST(cudaMemcpyAsync(s.table, pinned, sizeof s.x, cudaMemcpyHostToDevice, s.first));
    expect_table_followed(s);
}

static void store_address(word *dst, const word *address, cudaStream_t stream)
{
    LAUNCH(store, stream, .dst = dst, .value = (word)(uintptr_t)address, SLOWLY);
    LAUNCH(store, stream, .dst = dst + 1, .value = (word)((uintptr_t)address >> 32));
}

void address_from_a_download_counts(void)
{
    struct fixture s = make_fixture();
    word *pinned = pinned_words(2);
    store_address(s.seen, s.x, s.first);
    MUST(cudaMemcpyAsync(pinned, s.seen, sizeof s.x, cudaMemcpyDeviceToHost, s.first));
    MUST(cudaMemcpyAsync(s.table, pinned, sizeof s.x, cudaMemcpyHostToDevice, s.first));
    expect_table_followed(s);
}

void address_from_a_kernel_counts(void)
{
    struct fixture s = make_fixture();
    word *pinned = pinned_words(2);
    store_address(pinned, s.x, s.first);
    MUST(cudaMemcpyAsync(s.table, pinned, sizeof s.x, cudaMemcpyHostToDevice, s.first));
    expect_table_followed(s);
}

void address_written_behind_a_kernel_counts(void)
{
    struct fixture s = make_fixture();
    word *pinned = pinned_words(2);
    volatile word *flag = pinned_words(1);
    LAUNCH(poll, s.first, .dst = s.seen, .src = (word *)flag, .value = 1);
    MUST(cudaMemcpyAsync(s.table, pinned, sizeof s.x, cudaMemcpyHostToDevice, s.first));
    holding(pinned, s.x);
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    expect_table_followed(s);
}

void address_sent_before_registration_counts(void)
{
    struct fixture s = make_fixture();
    word *host = pageable_words(1);
    upload_address(s.table, host);
    for (word round = 1; round <= 2; round++) {
        MUST(cudaHostRegister(host, sizeof *host, cudaHostRegisterMapped));
        LAUNCH(store_through, NULL, .src = s.table, .value = round, SLOWLY);
        upload(s.x, 1);
        EXPECT_EQ(*(volatile word *)host, round);
        MUST(cudaHostUnregister(host));
    }
}

void address_in_a_captured_copy_counts(void)
{
    struct fixture s = make_fixture();
    word *pinned = pinned_words(2);
    MUST(cudaStreamBeginCapture(s.first, cudaStreamCaptureModeGlobal));
    MUST(cudaMemcpyAsync(s.table, pinned, sizeof s.x, cudaMemcpyHostToDevice, s.first));
    cudaGraphExec_t graph = captured_graph(s.first);
    holding(pinned, s.x);
    MUST(cudaGraphLaunch(graph, s.first));
    expect_table_followed(s);
}

static void run_graph(CUgraph graph, cudaStream_t stream)
{
    cudaGraphExec_t executable = NULL;
    MUST(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cudaGraphLaunch(executable, stream));
    MUST(cudaDeviceSynchronize());
}

void address_in_a_copy_node_counts(void)
{
    struct fixture s = make_fixture();
    CUcontext context = NULL;
    CUgraph graph = NULL;
    CUgraphNode node = NULL;
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = holding(pinned_words(2), s.x),
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = (CUdeviceptr)s.table,
                          .WidthInBytes = sizeof s.x,
                          .Height = 1,
                          .Depth = 1};
    MUST(DRIVER(cuCtxGetCurrent)(&context));
    MUST(cudaGraphCreate(&graph, 0));
    MUST(DRIVER(cuGraphAddMemcpyNode)(&node, graph, NULL, 0, &copy, context));
    run_graph(graph, s.first);
    expect_table_followed(s);
}

#if CUDA_VERSION >= 12030
/* The memory outlives the graph's launch, and its address goes on in a copy too large to be read.
 */
void memory_of_a_graph_node_uses_everything(void)
{
    typedef CUresult add_node(CUgraphNode *, CUgraph, const CUgraphNode *, const CUgraphEdgeData *,
                              size_t, CUgraphNodeParams *);
    struct fixture s = make_fixture();
    CUgraph graph = NULL;
    CUgraphNode node = NULL;
    CUgraphNodeParams parameters;
    memset(&parameters, 0, sizeof parameters);
    parameters.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    parameters.alloc.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    parameters.alloc.poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    parameters.alloc.bytesize = sizeof(word);
    MUST(cudaGraphCreate(&graph, 0));
    MUST(
        ((add_node *)driver_symbol("cuGraphAddNode_v2"))(&node, graph, NULL, NULL, 0, &parameters));
    run_graph(graph, s.first);

    word *table = device_words(MIB_WORDS);
    MUST(cudaMemcpy(table, holding(pageable_words(MIB_WORDS), (word *)parameters.alloc.dptr), MIB,
                    cudaMemcpyHostToDevice));
    MUST(cudaMemcpy(s.table, table, sizeof table, cudaMemcpyDeviceToDevice));
    LAUNCH(store_through, s.first, .src = table, .value = 7, SLOWLY);
    clear(s.other);
    LAUNCH(load_through, s.second, .dst = s.seen, .src = s.table);
    EXPECT_EQ(download(s.seen), 7);
}
#endif

void address_in_two_halves_counts(void)
{
    struct fixture s = make_fixture();
    upload(s.table, (word)(uintptr_t)s.x);
    upload(s.table + 1, (word)((uintptr_t)s.x >> 32));
    expect_table_followed(s);
}

static void send_in_two(size_t cut)
{
    struct fixture s = make_fixture();
    MUST(cudaMemcpy(s.table, &s.x, cut, cudaMemcpyHostToDevice));
    MUST(cudaMemcpy((char *)s.table + cut, (char *)&s.x + cut, sizeof s.x - cut,
                    cudaMemcpyHostToDevice));
    expect_table_followed(s);
}

void address_cut_early_counts(void)
{
    send_in_two(3);
}

void address_cut_late_counts(void)
{
    send_in_two(7);
}

void address_in_two_memsets_counts(void)
{
    struct fixture s = make_fixture();
    for (unsigned i = 0; i < 2; i++)
        MUST(DRIVER(cuMemsetD32)((CUdeviceptr)(s.table + i), (word)((uintptr_t)s.x >> 32 * i), 1));
    expect_table_followed(s);
}

void tagged_address_counts(void)
{
    struct fixture s = make_fixture();
    LAUNCH(store_tagged, s.first, .value = (uintptr_t)s.x | UINT64_C(3) << 48, SLOWLY);
    LAUNCH(store, s.second, .dst = s.other);
    clear(s.x);
    EXPECT_EQ(download(s.x), 0);
}

void address_in_a_stream_write_counts(void)
{
    struct fixture s = make_fixture();
    MUST(DRIVER(cuStreamWriteValue64)(s.first, (CUdeviceptr)s.table, (uintptr_t)s.x, 0));
    expect_table_followed(s);
}

void address_in_a_typed_fill_counts(void)
{
    typedef int fill(void *, const void *, size_t, size_t, cudaStream_t);
    struct fixture s = make_fixture();
    MUST(((fill *)dlsym(RTLD_DEFAULT, "asyncfill_fill"))(s.table, &s.x, sizeof s.x, 1, s.first));
    expect_table_followed(s);
}

static void expect_tensor_map_followed(struct fixture s, const CUtensorMap *map)
{
    word *on_device = device_words(sizeof *map / sizeof(word) + 1);
    MUST(cudaMemcpy(on_device, map, sizeof *map, cudaMemcpyHostToDevice));
    upload(s.x, 7);
    MUST(cudaDeviceSynchronize());
    LAUNCH(read_tensor_map, s.first, .dst = s.seen, .src = on_device, SLOWLY);
    LAUNCH(store, s.second, .dst = s.other);
    clear(s.x);
    MUST(cudaStreamSynchronize(s.second));
    LAUNCH(add, s.second, .dst = s.other, .src = s.x);
    MUST(cudaStreamSynchronize(s.second));
    EXPECT_EQ(download(s.seen), 7);
}

static void encode(CUtensorMap *map, word *address)
{
    MUST(DRIVER(cuTensorMapEncodeTiled)(map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 1, address,
                                        (cuuint64_t[]){4}, (cuuint64_t[]){16}, (cuuint32_t[]){4},
                                        (cuuint32_t[]){1}, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                        CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
}

void address_in_a_tensor_map_counts(void)
{
    struct fixture s = make_fixture();
    CUtensorMap map;
    encode(&map, s.x);
    expect_tensor_map_followed(s, &map);
}

void replaced_address_in_a_tensor_map_counts(void)
{
    struct fixture s = make_fixture();
    CUtensorMap map;
    word *first = allocate(5 * sizeof(word));
    encode(&map, first);
    MUST(DRIVER(cuTensorMapReplaceAddress)(&map, s.x));
    MUST(cudaFree(first));
    expect_tensor_map_followed(s, &map);
}

static word *heap_word(void)
{
    word *where = device_words(3);
    word *address = NULL;
    LAUNCH(take_from_heap, NULL, .dst = where);
    MUST(cudaMemcpy(&address, where, sizeof address, cudaMemcpyDeviceToHost));
    EXPECT(address);
    return address;
}

void heap_pointer_uses_everything(void)
{
    struct fixture s = make_fixture();
    word *x = heap_word();
    for (int packed = 0; packed < 2; packed++) {
        MUST(launch_kernel(KERNEL_store, packed, s.first,
                           (struct kernel_args){.dst = x, .value = 7 + (word)packed, SLOWLY}));
        clear(s.other);
        MUST(launch_kernel(KERNEL_add, packed, s.second,
                           (struct kernel_args){.dst = s.seen, .src = x}));
        EXPECT_EQ(download(s.seen), 7 + packed);
    }
}

void heap_pointer_in_a_copy_uses_everything(void)
{
    struct fixture s = make_fixture();
    word *x = heap_word();
    upload_address(s.table, x);
    upload_address(s.x, x);
    MUST(cudaDeviceSynchronize());
    LAUNCH(store_through, s.first, .src = s.table, .value = 7, SLOWLY);
    clear(s.other);
    LAUNCH(load_through, s.second, .dst = s.seen, .src = s.x);
    EXPECT_EQ(download(s.seen), 7);
}

/* Counts and pointers to the host's own memory are understood, and cost no barrier. */
void ordinary_values_are_no_addresses(void)
{
    enum {
        COUNT = 1024
    };
    struct fixture s = make_fixture();
    word *table = device_words(COUNT + 1);
    word *counts = pageable_words(COUNT);
    for (word i = 0; i < COUNT; i++)
        counts[i] = i % 2 ? i % 17 : i;
    MUST(cudaMemcpy(table, counts, COUNT * sizeof(word), cudaMemcpyHostToDevice));
    if (!device_attribute(cudaDevAttrPageableMemoryAccess))
        upload_address(s.table, counts);
    volatile word *gate = gate_close(s.first);
    clear(s.x);
    LAUNCH(store, s.second, .dst = s.x, .value = UINT64_C(2) << 32 | 100);
    await(slow_work(s.second));
    gate_open(gate);
}

/* Two such integers side by side spell an address near the device's, from the last byte of the one
 * before them. Returns how many questions the driver was asked. */
static uint64_t upload_lookalikes(word *table, word count, bool differ)
{
    word values[1024];
    for (word i = 0; i < count; i++)
        values[i] = (word)((uintptr_t)table >> 40) - (differ ? i % 2 : 0);
    uint64_t before = UNHOOKED(sim_calls)("cuPointerGetAttributes");
    MUST(cudaMemcpy(table, values, count * sizeof(word), cudaMemcpyHostToDevice));
    return UNHOOKED(sim_calls)("cuPointerGetAttributes") - before;
}

void repeated_integer_is_asked_about_once(void)
{
    word *table = device_words(1024);
    uint64_t for_few = upload_lookalikes(table, 4, false);
    EXPECT(upload_lookalikes(table, 1024, false) <= for_few);
}

void batching_stops_asking_about_integers(void)
{
    word *table = device_words(4);
    for (int i = 0; i < 20000; i++)
        upload_lookalikes(table, 4, true);
    EXPECT_EQ(upload_lookalikes(table, 4, true), upload_lookalikes(table, 1, true));
}
