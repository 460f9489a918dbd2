#include "probe.h"

void cuda_bind(void)
{
#define FUNCTION(member, name, suffix, version) cuda.member = name;
    PROBE_FUNCTIONS
#undef FUNCTION
}
