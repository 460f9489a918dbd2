/* An "asynchronous" download to pageable memory holds the host until it is done. Making the
 * blocking call turns that into a promise, so the synchronise that follows has nothing to wait for.
 */
#include "base/driver.h"
#include "base/hot.h"
#include "rewrite/rewrite.h"
#include "track/process.h"

HOT enum reason blocking_download_screen(const struct call *call)
{
    const struct copy *copy = &call->copy;
    bool holds_host = call->facts.kind == KIND_DOWNLOAD && call->facts.async && copy->is_line &&
                      call->stream && call->stream->kind == STREAM_LEGACY &&
                      copy->dst.region.kind == MEMORY_PAGEABLE &&
                      region_is_plain(&copy->src.region) && !process_has(PROCESS_DEVICE_READS_HOST);
    return holds_host ? REASON_NONE : REASON_UNRELATED;
}

enum reason blocking_download_attempt(struct call *call)
{
    call->target = (void *)driver.download_blocking;
    call->submission.waits = true;
    call->submission.work.hazard = REASON_NONE;
    return REASON_NONE;
}
