/* Memory seen by other processes and other contexts. An exported block moves into a memory file,
 * which the importer opens through /proc. */
#include "api.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct ticket {
    size_t size;
    pid_t process;
    int file;
};

/* Takes over `file`, and puts its contents in place of the allocation's. */
static CUresult move_to_file(struct allocation *allocation, int file)
{
    void *bytes = mmap(NULL, allocation->size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED) {
        close(file);
        return CUDA_ERROR_OPERATING_SYSTEM;
    }
    if (allocation->kind != IMPORTED)
        memcpy(bytes, allocation->bytes, allocation->size);
    free(allocation->bytes);
    allocation->bytes = bytes;
    allocation->shared_file = file;
    return CUDA_SUCCESS;
}

CUresult ipc_export(CUipcMemHandle *handle, CUdeviceptr address)
{
    struct allocation *allocation = allocation_at(address);
    if (!handle || !allocation || allocation->kind != DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    if (!allocation->shared_file) {
        int file = memfd_create("sim", MFD_CLOEXEC);
        if (file < 0 || ftruncate(file, (off_t)allocation->size))
            return CUDA_ERROR_OPERATING_SYSTEM;
        TRY(move_to_file(allocation, file));
    }
    struct ticket ticket = {allocation->size, getpid(), allocation->shared_file};
    memset(handle, 0, sizeof *handle);
    memcpy(handle, &ticket, sizeof ticket);
    return CUDA_SUCCESS;
}

CUresult ipc_open(CUdeviceptr *address, const CUipcMemHandle *handle)
{
    struct ticket ticket;
    memcpy(&ticket, handle, sizeof ticket);
    if (ticket.process == getpid())
        return CUDA_ERROR_INVALID_CONTEXT;
    TRY(memory_allocate(address, ticket.size, IMPORTED));
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)ticket.process, ticket.file);
    int file = open(path, O_RDWR | O_CLOEXEC);
    struct allocation *allocation = allocation_at(*address);
    CUresult result = file < 0 ? CUDA_ERROR_INVALID_HANDLE : move_to_file(allocation, file);
    if (result)
        allocation_delete(allocation);
    return result;
}

CUresult peer_possible(int *possible, CUdevice device, CUdevice peer)
{
    TRY(device_check(device));
    TRY(device_check(peer));
    return ANSWER(possible, device != peer);
}

CUresult peer_enable(CUcontext handle, bool enable)
{
    struct sim_context *context = context_current();
    const struct sim_context *peer = handle ? context_find(handle) : NULL;
    if (!peer)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (peer->device == context->device)
        return CUDA_ERROR_INVALID_DEVICE;
    if ((context->peers[peer->index] == peer->id) == enable)
        return enable ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    context->peers[peer->index] = enable ? peer->id : 0;
    return CUDA_SUCCESS;
}
