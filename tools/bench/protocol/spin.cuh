// Kernels of a chosen length.
#pragma once

__device__ inline unsigned long long device_ns()
{
    unsigned long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

// Holds the calling device thread by the clock, so that a kernel is as long on any card.
__device__ inline void device_spin(unsigned us)
{
    if (us == 0)
        return;
    for (auto end = device_ns() + us * 1000ULL; device_ns() < end;) {
    }
}
