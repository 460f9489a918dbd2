/* The steps whose result is up to the driver, and mostly an error. None changes any memory. */
#include "system/random/call.h"

enum {
    TOO_MANY_THREADS = 2048,
    PLAIN_USES = 10,
    LASTING_USES = 6
};

static int call_wrongly(const struct step_call *call)
{
    size_t too_much = (BUFFER_WORDS - call->step->dst.first) * sizeof(word) + 1;
    word source[BUFFER_WORDS + 1] = {0};
    void *memory = NULL;
    switch (call->step->form % 6) {
    case 0:
        return (int)cudaMemset(call->dst, 0, too_much);
    case 1:
        return (int)cudaMemcpy(call->dst, source, too_much, cudaMemcpyHostToDevice);
    case 2:
        return (int)DRIVER(cuMemsetD32)((CUdeviceptr)call->dst + 1, 0, 1);
    case 3:
        return (int)cudaMemset2D(call->dst, 1, 0, 2, 2);
    case 4:
        return (int)cudaFree((char *)call->dst + 1);
    default:
        MUST(cudaMalloc(&memory, 512));
        MUST(cudaFree(memory));
        return (int)cudaFree(memory);
    }
}

static int share(const struct step_call *call)
{
    void *memory = call->machine->allocations[call->step->dst.buffer];
    cudaIpcMemHandle_t handle;
    unsigned long long id = 0;
    if (!step_shares(call->step))
        return (int)DRIVER(cuPointerGetAttribute)(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                                  (CUdeviceptr)memory);
    if (call->step->form % 2)
        return (int)cudaIpcGetMemHandle(&handle, memory);
    return (int)DRIVER(cuPointerSetAttribute)(&(unsigned){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
                                              (CUdeviceptr)memory);
}

static int launch_wrongly(const struct step_call *call)
{
    struct kernel_args arguments = {.dst = call->dst, .count = 1};
    cudaFunction_t function = NULL;
    MUST(cudaGetFuncBySymbol(&function, kernel_stub(KERNEL_store, true)));
    CUresult refusal = DRIVER(cuLaunchKernel)(function, 1, 1, 1, TOO_MANY_THREADS, 1, 1, 0,
                                              call->stream, (void *[]){&arguments}, NULL);
    EXPECT(refusal);
    return (int)refusal;
}

/* The first version has the same prototype in every toolkit. It refuses device memory. */
static int advise(const struct step_call *call)
{
    CUresult (*function)(CUdeviceptr, size_t, CUmem_advise, CUdevice) =
        driver_symbol("cuMemAdvise");
    return (int)function((CUdeviceptr)call->dst, call->bytes, CU_MEM_ADVISE_UNSET_READ_MOSTLY, 0);
}

static CUcontext current_context(void)
{
    CUcontext context = NULL;
    MUST(DRIVER(cuCtxGetCurrent)(&context));
    return context;
}

static CUresult use_plainly(const struct step_call *call, CUdeviceptr freed)
{
    CUmemLocation device = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = (int)call->step->device};
    uint64_t host = 0;
    switch (call->step->value % PLAIN_USES) {
    case 0:
        return DRIVER(cuMemsetD8)(freed, 1, 1);
    case 1:
        return DRIVER(cuMemsetD32Async)(freed, 1, 1, call->stream);
    case 2:
        return DRIVER(cuMemcpyHtoD)(freed, &host, sizeof host);
    case 3:
        return DRIVER(cuMemcpyDtoH)(&host, freed, sizeof host);
    case 4:
        return DRIVER(cuMemcpyDtoDAsync)(freed, freed + sizeof host, sizeof host, call->stream);
    case 5:
        return DRIVER(cuStreamWriteValue32)(call->stream, freed, 1, 0);
    case 6:
        return DRIVER(cuMemGetAccess)(&(unsigned long long){0}, &device, freed);
    case 7:
        return DRIVER(cuMemGetAddressRange)(&(CUdeviceptr){0}, &(size_t){0}, freed);
    case 8:
        return DRIVER(cuPointerGetAttribute)(&host, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, freed);
    default:
        return DRIVER(cuMemHostUnregister)((void *)freed);
    }
}

static CUresult use_in_graph(CUdeviceptr freed, bool by_copy)
{
    CUDA_MEMSET_NODE_PARAMS set = {.dst = freed, .elementSize = 1, .width = 1, .height = 1};
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = freed + 1,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = freed,
                          .WidthInBytes = 1,
                          .Height = 1,
                          .Depth = 1};
    cudaGraph_t graph = NULL;
    CUgraphNode node = NULL;
    MUST(cudaGraphCreate(&graph, 0));
    CUresult result =
        by_copy ? DRIVER(cuGraphAddMemcpyNode)(&node, graph, NULL, 0, &copy, current_context())
                : DRIVER(cuGraphAddMemsetNode)(&node, graph, NULL, 0, &set, current_context());
    MUST(cudaGraphDestroy(graph));
    return result;
}

static CUresult use_as_texture(CUdeviceptr freed)
{
    CUDA_RESOURCE_DESC resource = {
        .resType = CU_RESOURCE_TYPE_LINEAR,
        .res.linear = {freed, CU_AD_FORMAT_UNSIGNED_INT32, 1, sizeof(word)}};
    CUtexObject texture = 0;
    CUresult result = DRIVER(cuTexObjectCreate)(
        &texture, &resource, &(CUDA_TEXTURE_DESC){.flags = CU_TRSF_READ_AS_INTEGER}, NULL);
    return result ? result : DRIVER(cuTexObjectDestroy)(texture);
}

static CUresult use_lastingly(const struct step_call *call, CUdeviceptr freed)
{
    CUcontext context = current_context();
    switch (call->step->value % LASTING_USES) {
    case 0:
    case 1:
        return use_in_graph(freed, call->step->value % 2);
    case 2:
        return DRIVER(cuMemcpyPeer)(freed, context, freed + 1, context, 1);
    case 3:
        return DRIVER(cuMemcpyPeerAsync)(freed, context, freed + 1, context, 1, call->stream);
    case 4:
        return use_as_texture(freed);
    default:
        return DRIVER(cuIpcGetMemHandle)(&(CUipcMemHandle){{0}}, freed);
    }
}

static int use_freed(const struct step_call *call)
{
    void *memory = NULL;
    MUST(cudaMalloc(&memory, call->step->form % 2 ? 1024 : 4000));
    MUST(cudaFree(memory));
    CUdeviceptr freed = (CUdeviceptr)memory + (call->step->form % 3 ? 0 : 512);
    return (int)(call->step->kind == STEP_USE_FREED ? use_plainly : use_lastingly)(call, freed);
}

bool perform_misuse(const struct step_call *call)
{
    static int (*const functions[STEP_KINDS])(const struct step_call *) = {
        [STEP_INVALID] = call_wrongly,         [STEP_SHARE] = share,
        [STEP_FAILED_LAUNCH] = launch_wrongly, [STEP_ADVISE] = advise,
        [STEP_USE_FREED] = use_freed,          [STEP_SHARE_FREED] = use_freed};
    if (!functions[call->step->kind])
        return false;
    call_note(call, functions[call->step->kind](call));
    cudaGetLastError();
    return true;
}
