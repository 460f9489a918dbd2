/* A library that is linked to a function of a newer driver, and so calls it past any hook. */
#include "sim/sim.h"

uint64_t plugin_unfinished_work(void);

uint64_t plugin_unfinished_work(void)
{
    uint64_t unfinished = 0;
    cuSimFutureProgress(&unfinished);
    return unfinished;
}
