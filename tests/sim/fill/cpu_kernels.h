/* The fill kernels' real thread functions, run on the CPU. The program defines fill_store. */
#ifndef TESTS_SIM_FILL_CPU_KERNELS_H
#define TESTS_SIM_FILL_CPU_KERNELS_H

#include "fill/module.h"

const char *cpu_kernel_name(enum fill_kernel kernel);
size_t cpu_kernel_parameter_size(enum fill_kernel kernel);

/* Runs one block of any kernel but FILL_KERNEL_OPEN_BOX and FILL_KERNEL_POST. */
void cpu_kernel_run_block(enum fill_kernel kernel, const void *parameters, uint32_t block,
                          uint32_t threads);

#endif
