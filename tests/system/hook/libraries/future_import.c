/* Imports a function that the library does not export, into a plugin or a program. */
#include "libraries.h"
#include "sim/sim.h"

int plugin_call(void)
{
    uint64_t unfinished;
    return cuSimFutureProgress(&unfinished);
}
