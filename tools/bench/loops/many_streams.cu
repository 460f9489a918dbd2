// Loops over eight blocking streams, which the legacy form serialises with default-stream writes.
#include "lanes.cuh"

#include <deque>

namespace
{

constexpr unsigned lane_count = 8;
constexpr unsigned kernel_us = 100;

enum Write {
    MEMSET,
    COPY
};
enum Layout {
    REUSED,
    USED_ONCE,
    SLICES
};

template <Write write, Layout layout, size_t words = 1000> void streams(Run &run)
{
    Lane lanes[lane_count];
    std::deque<Words> blocks;
    size_t count = layout == SLICES ? 1 : lane_count * (layout == USED_ONCE ? run.iterations : 1);
    for (size_t i = 0; i < count; i++)
        blocks.emplace_back(layout == SLICES ? lane_count * words : words);
    run.start();
    for (unsigned i = 0; i < run.iterations * lane_count; i++) {
        Lane &lane = lanes[i % lane_count];
        unsigned *buffer = blocks[i % count] + (layout == SLICES ? i % lane_count * words : 0);
        if (write == MEMSET && run.twin)
            CHECK(cudaMemsetAsync(buffer, i % 251, words * sizeof i, lane.stream));
        else if (write == MEMSET)
            CHECK(cudaMemset(buffer, i % 251, words * sizeof i));
        else if (run.twin)
            CHECK(cudaMemcpyAsync(buffer, &i, sizeof i, cudaMemcpyHostToDevice, lane.stream));
        else
            CHECK(cudaMemcpy(buffer, &i, sizeof i, cudaMemcpyHostToDevice));
        fold<<<1, 1, 0, lane.stream>>>(lane.sum, buffer, kernel_us);
    }
    finish(run, lanes);
}

void pipeline(Run &run)
{
    constexpr size_t words = 1000, bytes = words * sizeof(unsigned);
    Lane lanes[lane_count];
    std::deque<Words> inputs, outputs;
    unsigned *pinned[lane_count];
    for (unsigned k = 0; k < lane_count; k++) {
        inputs.emplace_back(words);
        outputs.emplace_back(words);
        CHECK(cudaMallocHost(&pinned[k], bytes * run.iterations));
        for (size_t i = 0; i < words * run.iterations; i++)
            pinned[k][i] = i + k;
    }
    run.start();
    for (unsigned i = 0; i < run.iterations * lane_count; i++) {
        unsigned k = i % lane_count;
        unsigned *chunk = pinned[k] + i / lane_count * words;
        cudaStream_t stream = lanes[k].stream;
        CHECK(cudaMemcpyAsync(inputs[k], chunk, bytes, cudaMemcpyHostToDevice, stream));
        if (run.twin)
            CHECK(cudaMemsetAsync(outputs[k], i % 251, bytes, stream));
        else
            CHECK(cudaMemset(outputs[k], i % 251, bytes));
        fold<<<1, 1, 0, stream>>>(outputs[k], inputs[k], kernel_us);
        CHECK(cudaMemcpyAsync(chunk, outputs[k], bytes, cudaMemcpyDeviceToHost, stream));
    }
    finish(run, lanes);
    for (unsigned *chunks : pinned) {
        for (unsigned i = 0; i < run.iterations; i++)
            run.add(chunks[i * words]);
        CHECK(cudaFreeHost(chunks));
    }
}

void thread_loop(const Run &run, Lane &lane, unsigned *buffer)
{
    for (unsigned i = 0; i < run.iterations; i++) {
        if (run.twin)
            CHECK(cudaMemsetAsync(buffer, i % 251, sizeof i, lane.stream));
        else
            CHECK(cudaMemset(buffer, i % 251, sizeof i));
        fold<<<1, 1, 0, lane.stream>>>(lane.sum, buffer, kernel_us);
        CHECK(cudaStreamSynchronize(lane.stream));
    }
}

void threads(Run &run)
{
    Lane lanes[lane_count];
    Words buffers[lane_count];
    start_in_threads(run, lane_count, Cores::ONE_EACH,
                     [&](unsigned k) { thread_loop(run, lanes[k], buffers[k]); });
    finish(run, lanes);
}

} // namespace

std::vector<Loop> many_stream_loops()
{
    return {
        {"streams-memset", streams<MEMSET, REUSED>},
        {"streams-copy", streams<COPY, REUSED>},
        {"once-memset", streams<MEMSET, USED_ONCE>},
        {"once-copy", streams<COPY, USED_ONCE>},
        // The driver packs 4 KiB blocks end to end, so each one's address is also another's end.
        {"adjacent-memset", streams<MEMSET, REUSED, 1024>},
        {"slices-memset", streams<MEMSET, SLICES>},
        {"slices-copy", streams<COPY, SLICES>},
        {"pipeline", pipeline},
        {"threads", threads},
    };
}
