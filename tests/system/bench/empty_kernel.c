#include "sim/sim.h"

static enum sim_step do_nothing(struct sim_launch *launch)
{
    (void)launch;
    return SIM_DONE;
}

__attribute__((constructor)) static void register_kernel(void)
{
    sim_register_kernel(&(struct sim_kernel){"empty", do_nothing, {sizeof(uint64_t)}});
}
