/* The bodies of the entry points in entries.def. Each runs with the lock held, once the needs in
 * its row have been met. */
#ifndef TESTS_SIM_API_H
#define TESTS_SIM_API_H

#include "model.h"

/* Stores a getter's answer. */
#define ANSWER(pointer, value) \
    ((pointer) ? (*(pointer) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)

CUresult driver_init(unsigned flags);
CUresult device_check(CUdevice device);
CUresult device_get(CUdevice *device, int ordinal);
CUresult device_name(char *name, int size, CUdevice device);
CUresult device_memory(size_t *bytes, CUdevice device);
CUresult device_attribute(int *value, CUdevice_attribute attribute, CUdevice device);

CUresult primary_retain(CUcontext *handle, CUdevice device);
CUresult primary_release(CUdevice device);
CUresult primary_reset(CUdevice device);
CUresult primary_set_flags(CUdevice device, unsigned flags);
CUresult primary_state(CUdevice device, unsigned *flags, int *active);
CUresult context_create(CUcontext *handle, unsigned flags, CUdevice device);
CUresult context_destroy(CUcontext handle);
CUresult context_set(CUcontext handle);
CUresult context_push(CUcontext handle);
CUresult context_pop(CUcontext *handle);
CUresult context_device(CUdevice *device, CUcontext handle);
CUresult context_id(CUcontext handle, unsigned long long *id);
CUresult context_set_flags(unsigned flags);
CUresult context_set_limit(CUlimit limit, size_t value);
CUresult context_limit(size_t *value, CUlimit limit);
CUresult context_synchronize(CUcontext handle);

CUresult stream_create(CUstream *handle, unsigned flags, int priority);
CUresult stream_destroy(CUstream handle);
CUresult stream_describe(CUstream handle, CUcontext *context, unsigned long long *id,
                         unsigned *flags, int *priority);
CUresult stream_priority_range(int *least, int *greatest);
CUresult stream_synchronize(CUstream handle);
CUresult stream_query(CUstream handle);
CUresult stream_host_function(CUstream handle, CUhostFn function, CUstreamCallback callback,
                              void *argument);
CUresult stream_value(CUstream handle, bool wait, CUdeviceptr address, uint64_t value, size_t size,
                      unsigned flags);
CUresult managed_check(CUdeviceptr address, size_t size);
CUresult stream_touch_managed(CUstream handle, CUdeviceptr address, size_t size);

CUresult event_create(CUevent *handle, unsigned flags);
CUresult event_destroy(CUevent handle);
CUresult event_record(CUevent handle, CUstream stream);
CUresult event_record_context(CUcontext context_handle, CUevent handle);
CUresult event_query(CUevent handle);
CUresult event_synchronize(CUevent handle);
CUresult event_elapsed(float *milliseconds, CUevent start, CUevent end);
CUresult event_wait(CUstream stream, CUevent handle);
CUresult event_export(CUipcEventHandle *exported, CUevent handle);

CUresult capture_begin(CUstream handle, CUstreamCaptureMode mode);
CUresult capture_end(CUstream handle, CUgraph *graph);
CUresult capture_status(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id);
CUresult capture_exchange_mode(CUstreamCaptureMode *mode);
CUresult graph_instantiate(CUgraphExec *executable, CUgraph handle);
CUresult graph_launch(CUgraphExec executable, CUstream stream);
CUresult graph_nodes(CUgraph handle, const CUgraphNode *nodes, size_t *count);
CUresult graph_destroy(CUgraph handle);
CUresult graph_destroy_executable(CUgraphExec handle);

/* Where a new node goes. */
struct placement {
    CUgraph graph;
    const CUgraphNode *needs;
    size_t count;
};

CUresult node_set(CUgraphNode *node, const struct placement *place,
                  const CUDA_MEMSET_NODE_PARAMS *set);
CUresult node_copy(CUgraphNode *node, const struct placement *place, const CUDA_MEMCPY3D *copy);
CUresult node_kernel(CUgraphNode *node, const struct placement *place,
                     const CUDA_KERNEL_NODE_PARAMS *kernel);
CUresult node_update_kernel(CUgraphExec executable, CUgraphNode node,
                            const CUDA_KERNEL_NODE_PARAMS *kernel);
CUresult node_any(CUgraphNode *node, const struct placement *place, void *parameters);

CUresult memory_allocate(CUdeviceptr *address, size_t size, enum sim_memory kind);
CUresult memory_allocate_pitch(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                               unsigned element);
CUresult memory_allocate_managed(CUdeviceptr *address, size_t size, unsigned flags);
CUresult memory_allocate_host(void **pointer, size_t size, unsigned flags);
CUresult memory_free(CUdeviceptr address);
CUresult memory_free_host(void *pointer, enum sim_memory kind);
CUresult memory_info(size_t *available, size_t *total);
CUresult pool_default(CUmemoryPool *pool, CUdevice device);
CUresult pool_create(CUmemoryPool *pool, const CUmemPoolProps *properties);
CUresult pool_destroy(CUmemoryPool handle);
CUresult pool_attribute(CUmemoryPool handle, CUmemPool_attribute attribute, cuuint64_t *value);
CUresult pool_set_attribute(CUmemoryPool handle, CUmemPool_attribute attribute,
                            const cuuint64_t *value);
CUresult pool_trim(CUmemoryPool handle, size_t least);
CUresult pool_allocate(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream);
CUresult pool_free(CUdeviceptr address, CUstream stream);

CUresult mapping_reserve(CUdeviceptr *address, size_t size);
CUresult mapping_unreserve(CUdeviceptr address);
CUresult mapping_create(CUmemGenericAllocationHandle *handle, size_t size,
                        const CUmemAllocationProp *properties);
CUresult mapping_release(CUmemGenericAllocationHandle handle);
CUresult mapping_map(CUdeviceptr address, size_t size, size_t offset,
                     CUmemGenericAllocationHandle handle);
CUresult mapping_unmap(CUdeviceptr address, size_t size);
CUresult mapping_check(CUdeviceptr address, size_t size);

CUresult pointer_range(CUdeviceptr *base, size_t *size, CUdeviceptr address);
CUresult pointer_access(unsigned long long *flags, const CUmemLocation *location,
                        CUdeviceptr address);
CUresult pointer_host_flags(unsigned *flags, void *pointer);
CUresult pointer_on_device(CUdeviceptr *address, void *pointer, unsigned flags);
CUresult pointer_attribute(void *value, CUpointer_attribute attribute, CUdeviceptr address);
CUresult pointer_attributes(unsigned count, const CUpointer_attribute *attributes, void **values,
                            CUdeviceptr address);
CUresult pointer_set_attribute(const void *value, CUpointer_attribute attribute,
                               CUdeviceptr address);
CUresult ipc_export(CUipcMemHandle *handle, CUdeviceptr address);
CUresult ipc_open(CUdeviceptr *address, const CUipcMemHandle *handle);
CUresult ipc_close(CUdeviceptr address);
CUresult peer_possible(int *possible, CUdevice device, CUdevice peer);
CUresult peer_enable(CUcontext handle, bool enable);

/* Which ends of a copy the call says are device pointers. */
enum direction {
    INFERRED = 0,
    TO_DEVICE = 1,
    FROM_DEVICE = 2,
    ON_DEVICE = TO_DEVICE | FROM_DEVICE
};

/* For the copies and memsets, a NULL `stream` is the form without Async. */
CUresult copy_line(uint64_t to, uint64_t from, size_t size, enum direction direction,
                   const CUstream *stream);
CUresult copy_2d(const CUDA_MEMCPY2D *copy, const CUstream *stream);
CUresult copy_3d(const CUDA_MEMCPY3D *copy, const CUstream *stream);
CUresult copy_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                   size_t size);
CUresult set_rows(CUdeviceptr address, size_t pitch, unsigned value, size_t value_size,
                  size_t width, size_t height, const CUstream *stream);

/* Check a copy or a memset, and submit nothing. */
CUresult copy_describe(struct action *action, const CUDA_MEMCPY3D *copy);
CUresult set_describe(struct action *action, const CUDA_MEMSET_NODE_PARAMS *set);

CUresult module_load(CUmodule *module, const void *image);
CUresult module_unload(CUmodule module);
CUresult module_function(CUfunction *function, CUmodule module, const char *name);
CUresult module_global(CUdeviceptr *address, size_t *size, void *module, const char *name);
CUresult library_load(CUlibrary *library, const void *image);
CUresult library_unload(CUlibrary library);
CUresult library_module(CUmodule *module, CUlibrary library);
CUresult library_kernel(CUkernel *kernel, CUlibrary library, const char *name);
CUresult library_managed(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name);
CUresult kernel_function(CUfunction *function, CUkernel kernel);
CUresult function_check(const void *handle, bool is_kernel);
CUresult function_name(const char **name, const void *handle, bool is_kernel);
CUresult function_parameter(const void *handle, bool is_kernel, size_t index, size_t *offset,
                            size_t *size);
CUresult function_attribute(int *value, CUfunction_attribute attribute, CUfunction function);
CUresult function_set_attribute(CUfunction function, CUfunction_attribute attribute, int value);
CUresult kernel_set_attribute(CUkernel kernel, CUdevice device, CUfunction_attribute attribute,
                              int value);
CUresult function_occupancy(int *blocks, CUfunction function, int block_size);
CUresult launch(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra);
/* Checks a launch, and submits nothing. The caller owns the action's bytes. */
CUresult launch_describe(struct action *action, struct sim_context *context,
                         const CUlaunchConfig *config, const void *function, void **parameters,
                         void **extra);

CUresult texture_reference(CUtexref *reference, const char *name);
CUresult texture_bind(size_t *offset, CUtexref reference, CUdeviceptr address, size_t size);
CUresult texture_set_flags(CUtexref reference, unsigned flags);
CUresult texture_create(CUtexObject *texture, const CUDA_RESOURCE_DESC *resource);
CUresult texture_destroy(CUtexObject texture);
CUresult tensor_map_encode(CUtensorMap *map, unsigned rank, const void *address);
CUresult tensor_map_point(CUtensorMap *map, const void *address);

CUresult future_arguments(int64_t *integers, double *reals, const int64_t given_integers[8],
                          const double given_reals[10]);

#endif
