/* Built as strict C89, with no CUDA header in reach. */
#include <asyncfill/preload.h>

void device_wait(void);
int check_c89(void *managed);

int check_c89(void *managed)
{
    struct asyncfill_api api;
    double *array = managed;
    double value = 0.25;

    if (!asyncfill_api_find(&api) || api.version_get() != ASYNCFILL_VERSION)
        return __LINE__;
    if (api.fill(array, &value, sizeof value, 10, ASYNCFILL_STREAM_CURRENT) != 0)
        return __LINE__;
    device_wait();
    return array[0] == value && array[9] == value ? 0 : __LINE__;
}
