#include "probe.h"

void cuda_bind(void)
{
#define FUNCTION(member, name, suffix, version) \
    cuda.member = (__typeof__(name) *)symbol_or_exit(driver_library(), #name #suffix);
    PROBE_FUNCTIONS
#undef FUNCTION
}
