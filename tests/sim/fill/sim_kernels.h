#ifndef TESTS_SIM_FILL_SIM_KERNELS_H
#define TESTS_SIM_FILL_SIM_KERNELS_H

/* Gives the simulated driver the library's kernels, which run their real index logic. Call it
 * before the first context is made. Link fill_sim_kernels. */
void sim_register_fill_kernels(void);

#endif
