/* A program that uses the driver only if something in the process defines it. */
#include <stddef.h>
#include <stdio.h>

__attribute__((weak)) int cuMemAlloc_v2(unsigned long long *address, size_t size);

int main(void)
{
    unsigned long long address = 0;
    printf("allocated=%d\n", cuMemAlloc_v2 && cuMemAlloc_v2(&address, 1) == 0);
    return 0;
}
