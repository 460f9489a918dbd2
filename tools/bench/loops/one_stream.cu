// Loops that use one stream at a time.
#include "loops.cuh"

static __constant__ unsigned step;

static __global__ void fold_symbol(unsigned *sum, unsigned us)
{
    device_spin(us);
    *sum = *sum * 31 + step;
}

static __global__ void fold_four(unsigned *sum, const unsigned *a, const unsigned *b,
                                 const unsigned *c, const unsigned *d)
{
    unsigned early = *a + 3 * *b;
    device_spin(10);
    *sum = *sum * 31 + early + 5 * *c + 7 * *d;
}

static __global__ void raise_flag(unsigned *flag, unsigned value, unsigned us)
{
    device_spin(us);
    *flag += value;
}

static __global__ void use_temporary(unsigned *sum, volatile unsigned *temporary, unsigned value)
{
    *temporary = value;
    device_spin(10);
    *sum = *sum * 31 + *temporary;
}

template <unsigned kernel_us, unsigned host_us> static void copy(Run &run)
{
    Words sum, input;
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        fold<<<1, 1>>>(sum, input, kernel_us);
        if (run.twin)
            CHECK(cudaMemcpyAsync(input, &i, sizeof i, cudaMemcpyHostToDevice));
        else
            CHECK(cudaMemcpy(input, &i, sizeof i, cudaMemcpyHostToDevice));
        host_spin(host_us);
    }
    run.stop(sum);
}

template <unsigned kernel_us> static void symbol(Run &run)
{
    Words sum;
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        if (run.twin)
            CHECK(cudaMemcpyToSymbolAsync(step, &i, sizeof i));
        else
            CHECK(cudaMemcpyToSymbol(step, &i, sizeof i));
        fold_symbol<<<1, 1>>>(sum, kernel_us);
    }
    run.stop(sum);
}

static void four_copies(Run &run)
{
    Words sum, inputs[4];
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        for (unsigned k = 0; k < 4; k++) {
            unsigned value = 4 * i + k;
            if (run.twin)
                CHECK(cudaMemcpyAsync(inputs[k], &value, sizeof value, cudaMemcpyHostToDevice));
            else
                CHECK(cudaMemcpy(inputs[k], &value, sizeof value, cudaMemcpyHostToDevice));
        }
        fold_four<<<1, 1>>>(sum, inputs[0], inputs[1], inputs[2], inputs[3]);
    }
    run.stop(sum);
}

static void launches(Run &run)
{
    Words sum, input;
    run.start();
    for (unsigned i = 0; i < run.iterations; i++)
        fold<<<1, 1>>>(sum, input, 0);
    run.stop(sum);
}

static void memsets(Run &run)
{
    Words sum, input;
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        if (run.twin)
            CHECK(cudaMemsetAsync(input, i & 0xff, sizeof i));
        else
            CHECK(cudaMemset(input, i & 0xff, sizeof i));
        fold<<<1, 1>>>(sum, input, 0);
    }
    run.stop(sum);
}

static void syncs(Run &run)
{
    Words sum, input;
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        fold<<<1, 1>>>(sum, input, 0);
        if (!run.twin)
            CHECK(cudaDeviceSynchronize());
    }
    run.stop(sum);
}

// There is nothing to rewrite, so the twin is the same.
static void stream_and_event(Run &run)
{
    Words sum, input;
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        cudaStream_t stream;
        cudaEvent_t event;
        CHECK(cudaStreamCreate(&stream));
        CHECK(cudaEventCreate(&event));
        fold<<<1, 1, 0, stream>>>(sum, input, 0);
        CHECK(cudaEventRecord(event, stream));
        CHECK(cudaEventSynchronize(event));
        CHECK(cudaEventDestroy(event));
        CHECK(cudaStreamDestroy(stream));
    }
    run.stop(sum);
}

// The twin allocates once.
static void temporary(Run &run)
{
    constexpr size_t bytes = 64 << 20;
    Words sum;
    unsigned *block = nullptr;
    if (run.twin)
        CHECK(cudaMalloc(&block, bytes));
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        if (!run.twin)
            CHECK(cudaMalloc(&block, bytes));
        use_temporary<<<1, 1>>>(sum, block, i);
        if (!run.twin)
            CHECK(cudaFree(block));
    }
    run.stop(sum);
    if (run.twin)
        CHECK(cudaFree(block));
}

static void flag_twin(Run &run, unsigned kernel_us)
{
    Words flag;
    unsigned *seen;
    CHECK(cudaMallocHost(&seen, sizeof *seen));
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        CHECK(cudaMemsetAsync(flag, 0, sizeof *seen));
        raise_flag<<<1, 1>>>(flag, i + 1, kernel_us);
        CHECK(cudaMemcpyAsync(seen, flag, sizeof *seen, cudaMemcpyDeviceToHost));
        CHECK(cudaStreamSynchronize(0));
        run.add(*seen);
    }
    run.stop(flag);
    CHECK(cudaFreeHost(seen));
}

template <bool by_memset, unsigned kernel_us> static void flag(Run &run)
{
    if (run.twin)
        return flag_twin(run, kernel_us);
    Words flag;
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        unsigned seen = 0;
        if (by_memset)
            CHECK(cudaMemset(flag, 0, sizeof seen));
        else
            CHECK(cudaMemcpy(flag, &seen, sizeof seen, cudaMemcpyHostToDevice));
        raise_flag<<<1, 1>>>(flag, i + 1, kernel_us);
        CHECK(cudaMemcpy(&seen, flag, sizeof seen, cudaMemcpyDeviceToHost));
        run.add(seen);
    }
    run.stop(flag);
}

std::vector<Loop> one_stream_loops()
{
    return {
        {"launches", launches},
        {"memset", memsets},
        {"stream-event", stream_and_event},
        {"copy", copy<10, 0>},
        {"copy-empty", copy<0, 0>},
        {"symbol", symbol<10>},
        {"symbol-empty", symbol<0>},
        {"four-copies", four_copies},
        {"host-work", copy<100, 100>},
        {"temporary", temporary},
        {"flag", flag<false, 0>},
        {"flag-10us", flag<false, 10>},
        {"flag-memset", flag<true, 0>},
        {"syncs", syncs},
    };
}
