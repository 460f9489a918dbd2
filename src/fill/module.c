#include "fill/module.h"

#include "base/driver.h"
#include "base/log.h"

#include <pthread.h>
#include <stdlib.h>

enum need {
    OPTIONAL,
    REQUIRED
};

enum {
    DEPENDENT_EDGES_VERSION = 12030
};

/* A handle comes back after a reset, with another id. */
struct context_key {
    CUcontext handle;
    unsigned long long id;
};

/* Entries are reused but never freed, so that look-ups need no lock. */
struct loaded_module {
    struct loaded_module *next;
    _Atomic(CUcontext) handle; /* NULL while the entry is spare */
    atomic_ullong id;
    CUresult status;
    struct fill_module module;
};

extern const unsigned char fill_image[] __attribute__((visibility("hidden")));
extern const unsigned char fill_portable_image[] __attribute__((visibility("hidden")));

static const struct {
    const char *name;
    enum need need;
} kernels[] = {
#define KERNEL(id, name, need) {#name, need},
#include "fill_kernels.def"
#undef KERNEL
};

static _Atomic(struct loaded_module *) entries;
/* Taken to change entries, and never held across a driver call. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static CUresult current_key(struct context_key *key)
{
    *key = (struct context_key){0};
    CUresult status = driver.context_current(&key->handle);
    if (status)
        return status;
    if (!key->handle)
        return CUDA_ERROR_INVALID_CONTEXT;
    return driver.context_id ? driver.context_id(key->handle, &key->id) : CUDA_SUCCESS;
}

static struct loaded_module *find(const struct context_key *key)
{
    struct loaded_module *entry = entries;
    while (entry && !(entry->handle == key->handle && entry->id == key->id))
        entry = entry->next;
    return entry;
}

static struct loaded_module *spare_entry(CUcontext handle)
{
    /* An entry with our handle and another id belongs to a context that is gone. */
    for (struct loaded_module *entry = entries; entry; entry = entry->next)
        if (!entry->handle || entry->handle == handle)
            return entry;
    struct loaded_module *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->next = entries;
    entries = entry;
    return entry;
}

/* If another thread loaded first, its module wins. Ours goes with the context: an unload waits. */
static struct loaded_module *publish(const struct context_key *key, CUresult status,
                                     const struct fill_module *module)
{
    pthread_mutex_lock(&lock);
    struct loaded_module *entry = find(key);
    if (!entry) {
        entry = spare_entry(key->handle);
        if (entry) {
            entry->status = status;
            entry->module = *module;
            entry->id = key->id;
            entry->handle = key->handle;
        }
    }
    pthread_mutex_unlock(&lock);
    return entry;
}

/* Every kernel is loaded now: a lazy load at its first launch would wait for running work. */
static CUresult load_kernels(struct fill_module *module, const void *image)
{
    CUmodule handle = NULL;
    CUresult status = driver.module_load(&handle, image);
    for (size_t i = 0; !status && i < FILL_KERNEL_COUNT; i++) {
        status = driver.module_function(&module->functions[i], handle, kernels[i].name);
        if (!status && driver.function_load)
            status = driver.function_load(module->functions[i]);
        if (status && kernels[i].need == OPTIONAL) {
            module->functions[i] = NULL;
            status = CUDA_SUCCESS;
        }
    }
    int version = 0;
    module->may_depend = module->functions[FILL_KERNEL_POST] && driver.launch_ex &&
                         !driver.version(&version) && version >= DEPENDENT_EDGES_VERSION;
    return status;
}

static CUresult load_despite_capture(struct fill_module *module)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUresult status = driver.exchange_capture_mode(&mode);
    if (status)
        return status;
    status = load_kernels(module, fill_image);
    /* The GPU or the driver may be older than the toolkit, and drivers say so with many errors. */
    if (status && status != CUDA_ERROR_OUT_OF_MEMORY)
        status = load_kernels(module, fill_portable_image);
    driver.exchange_capture_mode(&mode);
    return status;
}

static void report_failure(CUresult status)
{
    const char *name = NULL;
    driver.error_name(status, &name);
    LOG_ONCE("the fill kernel cannot be loaded (%s); using the driver's calls instead",
             name ? name : "unknown error");
}

static CUresult result_of(const struct loaded_module *entry, const struct fill_module **module)
{
    *module = entry->status ? NULL : &entry->module;
    return entry->status;
}

CUresult fill_module_find(const struct fill_module **module)
{
    *module = NULL;
    struct context_key key;
    CUresult status = current_key(&key);
    if (status)
        return status;
    const struct loaded_module *entry = find(&key);
    return entry ? result_of(entry, module) : CUDA_ERROR_NOT_READY;
}

CUresult fill_module_load(const struct fill_module **module)
{
    *module = NULL;
    struct context_key key;
    CUresult status = current_key(&key);
    if (status)
        return status;
    const struct loaded_module *entry = find(&key);
    if (entry)
        return result_of(entry, module);

    /* A failure is remembered too, since each new attempt could wait for running kernels. */
    struct fill_module loaded = {0};
    status = load_despite_capture(&loaded);
    if (status)
        report_failure(status);
    entry = publish(&key, status, &loaded);
    return entry ? result_of(entry, module) : CUDA_ERROR_OUT_OF_MEMORY;
}

void fill_module_forget(CUcontext context)
{
    pthread_mutex_lock(&lock);
    for (struct loaded_module *entry = entries; entry; entry = entry->next)
        if (entry->handle == context)
            entry->handle = NULL;
    pthread_mutex_unlock(&lock);
}

CUresult fill_module_launch(const struct fill_module *module, enum fill_kernel kernel,
                            uint64_t blocks, unsigned threads, void *job, CUstream stream)
{
    if (blocks > INT32_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    if (module->dependent)
        return fill_launch_dependent(module->functions[kernel], (unsigned)blocks, threads, job,
                                     stream);
    return driver.launch(module->functions[kernel], (unsigned)blocks, 1, 1, threads, 1, 1, 0,
                         stream, &job, NULL);
}
