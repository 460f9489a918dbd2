// Makes a context, then one call of each common kind, so that all lazy set-up is counted. Prints
// the clock after each of the two, and the resident memory in MiB.
#include "loops/loops.cuh"

int main()
{
    CHECK(cudaSetDevice(0)); // makes no call in the context, so the library has yet to see it
    double context_ready = now_us();
    {
        Words sum, input;
        unsigned value = 1;
        CHECK(cudaMemcpy(input, &value, sizeof value, cudaMemcpyHostToDevice));
        fold<<<1, 1>>>(sum, input, 0);
        CHECK(cudaMemcpy(&value, sum, sizeof value, cudaMemcpyDeviceToHost));
    }
    double finished = now_us();
    printf("%.1f %.1f %.3f\n", context_ready, finished, resident_mib());
}
