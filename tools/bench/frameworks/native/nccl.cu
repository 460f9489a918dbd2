// Collectives of one rank, in a non-blocking stream that only the host's waits order against the
// default stream.
#include "turns.cuh"

#include <nccl.h>

constexpr int n = 1024, steps = 200;

int main()
{
    const int device = 0;
    ncclComm_t ranks;
    cudaStream_t stream;
    CHECK(ncclCommInitAll(&ranks, 1, &device));
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    float *input = on_device(fresh_values(n)), *sum = on_device(fresh_values(n));
    float *gathered = on_device(fresh_values(n));
    int status = serve(steps, [=] {
        Results results;
        for (int step = 0; step < steps; step++) {
            upload(input, fresh_values(n));
            CHECK(cudaStreamSynchronize(nullptr));
            CHECK(ncclAllReduce(input, sum, n, ncclFloat, ncclSum, ranks, stream));
            CHECK(ncclGroupStart());
            CHECK(ncclSend(sum, n, ncclFloat, 0, ranks, stream));
            CHECK(ncclRecv(gathered, n, ncclFloat, 0, ranks, stream));
            CHECK(ncclGroupEnd());
            CHECK(cudaStreamSynchronize(stream));
            collect(results, gathered + step, 16);
        }
        return results;
    });
    CHECK(ncclCommDestroy(ranks));
    return status;
}
