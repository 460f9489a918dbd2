#include "rewrite/pinning.h"

#include "base/driver.h"

#include <errno.h>
#include <sys/mman.h>

/* If a child shared a page, a write here could move this process to a copy that is not pinned. */
void *pinning_map(size_t bytes, unsigned flags)
{
    int saved = errno;
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages = pages == MAP_FAILED ? NULL : pages;
    if (pages && (madvise(pages, bytes, MADV_DONTFORK) != 0 ||
                  driver.host_register(pages, bytes, flags) != CUDA_SUCCESS)) {
        munmap(pages, bytes);
        pages = NULL;
    }
    errno = saved;
    return pages;
}

void pinning_forget(void *pages, size_t bytes)
{
    if (pages)
        munmap(pages, bytes);
}
