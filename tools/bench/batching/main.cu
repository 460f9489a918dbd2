// Plain CUDA runtime loops of short calls, and some that batching must leave alone. Most twins
// replay a captured graph. See loops/serve.cu.
#include "loops/snapshots.cuh"
#include "protocol/graph.cuh"

#include <optional>

namespace
{

// A graph's arguments are fixed, so a loop's repeat after this many iterations. It is no power of
// two, or the library's own graphs could fall into step and never need an update.
constexpr unsigned period = 100;
constexpr unsigned block_threads = 128;

// The twins write with this, since a graph runs a kernel sooner than a memset or a copy.
__global__ void store(unsigned *word, unsigned value)
{
    *word = value;
}

__global__ void mix(unsigned *sum, unsigned value, unsigned us)
{
    unsigned early = *sum;
    device_spin(us);
    *sum = early * 31 + value + 1;
}

__global__ void raise_flag(unsigned *sum, unsigned *flag)
{
    *sum = *sum * 31 + *flag + 1;
    *flag = *sum;
}

// Each of the pair can be undone, so a wrong step is never forgotten.
__global__ void add_neighbour(unsigned *to, const unsigned *from)
{
    to[threadIdx.x] = to[threadIdx.x] * 31 + from[(threadIdx.x + 1) % blockDim.x];
}

__global__ void xor_opposite(unsigned *to, const unsigned *from)
{
    to[threadIdx.x] = (to[threadIdx.x] * 33) ^ (from[blockDim.x - 1 - threadIdx.x] >> 3);
}

__global__ void advance_front(unsigned *cells, unsigned step)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    cells[i] = cells[i] * 31 + gridDim.x * 1009 + step;
}

// As fold, with a sum for each word of the input.
__global__ void fold_each(unsigned *sums, const volatile unsigned *input, unsigned words,
                          unsigned us)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= words)
        return;
    unsigned early = input[i];
    device_spin(us);
    sums[i] = sums[i] * 31 + early + 6 * input[i] + 1;
}

void add_words(Run &run, const unsigned *device, size_t count)
{
    std::vector<unsigned> words(count);
    CHECK(cudaMemcpy(words.data(), device, count * sizeof *device, cudaMemcpyDeviceToHost));
    for (unsigned word : words)
        run.add(word);
}

// Times submit(stream, step) for each iteration, up to the read-back of `sum`. The twin replays a
// graph for each whole period.
template <typename Submit>
void time_steps(Run &run, cudaStream_t stream, const unsigned *sum, Submit submit)
{
    std::optional<Graph> graph;
    if (run.twin)
        graph.emplace([&](cudaStream_t capturing) {
            for (unsigned step = 0; step < period; step++)
                submit(capturing, step);
        });
    run.start();
    unsigned i = 0;
    for (; graph && i + period <= run.iterations; i += period)
        graph->launch(stream);
    for (; i < run.iterations; i++)
        submit(stream, i % period);
    if (stream)
        CHECK(cudaStreamSynchronize(stream));
    run.stop(sum);
}

// It lasts from turn to turn, as a program's would, so that what is learnt of it does too.
cudaStream_t created_stream()
{
    static cudaStream_t stream;
    if (!stream)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

template <bool created> void memsets(Run &run)
{
    Words sum, input;
    cudaStream_t home = created ? created_stream() : nullptr;
    time_steps(run, home, sum, [&](cudaStream_t stream, unsigned step) {
        if (run.twin)
            store<<<1, 1, 0, stream>>>(input, step * 0x01010101);
        else if (created)
            CHECK(cudaMemsetAsync(input, step, sizeof step, stream));
        else
            CHECK(cudaMemset(input, step, sizeof step));
        fold<<<1, 1, 0, stream>>>(sum, input, 0);
    });
}

void uploads(Run &run)
{
    Words sum, input;
    time_steps(run, nullptr, sum, [&](cudaStream_t stream, unsigned step) {
        if (run.twin)
            store<<<1, 1, 0, stream>>>(input, step);
        else
            CHECK(cudaMemcpy(input, &step, sizeof step, cudaMemcpyHostToDevice));
        fold<<<1, 1, 0, stream>>>(sum, input, 0);
    });
}

void flag_twin(Run &run)
{
    Words sum, flag;
    unsigned *seen;
    CHECK(cudaMallocHost(&seen, sizeof *seen));
    Graph graph([&](cudaStream_t stream) {
        store<<<1, 1, 0, stream>>>(flag, 0);
        raise_flag<<<1, 1, 0, stream>>>(sum, flag);
        CHECK(cudaMemcpyAsync(seen, flag, sizeof *seen, cudaMemcpyDeviceToHost, stream));
    });
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        graph.launch();
        CHECK(cudaStreamSynchronize(0));
        run.add(*seen);
    }
    run.stop(sum);
    CHECK(cudaFreeHost(seen));
}

void flags(Run &run)
{
    if (run.twin)
        return flag_twin(run);
    Words sum, flag;
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        unsigned seen = 0;
        CHECK(cudaMemcpy(flag, &seen, sizeof seen, cudaMemcpyHostToDevice));
        raise_flag<<<1, 1>>>(sum, flag);
        CHECK(cudaMemcpy(&seen, flag, sizeof seen, cudaMemcpyDeviceToHost));
        run.add(seen);
    }
    run.stop(sum);
}

void swapped(Run &run)
{
    Words a(block_threads), b(block_threads);
    shuffle(a, block_threads, 1);
    time_steps(run, nullptr, a, [&](cudaStream_t stream, unsigned) {
        add_neighbour<<<1, block_threads, 0, stream>>>(b, a);
        xor_opposite<<<1, block_threads, 0, stream>>>(a, b);
    });
    add_words(run, a, block_threads);
    add_words(run, b, block_threads);
}

void sweep(Run &run)
{
    Words cells(period * block_threads);
    time_steps(run, nullptr, cells, [&](cudaStream_t stream, unsigned step) {
        advance_front<<<step + 1, block_threads, 0, stream>>>(cells, step);
    });
    add_words(run, cells, period * block_threads);
}

// Rows of 80 to 396 bytes go end to end on the device. The twin packs them, and uploads once.
// Some rows that repeat their own number spell an address, which the library must ask about.
template <bool numbered> void jagged_upload(Run &run)
{
    std::vector<std::vector<unsigned>> rows(200);
    unsigned words = 0;
    for (unsigned r = 0; r < rows.size(); r++)
        for (; rows[r].size() < 20 + r * 7 % 80; words++)
            rows[r].push_back(numbered ? r : words);
    std::vector<unsigned> packed(words);
    Words sums(words), table(words);
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        size_t offset = 0;
        for (std::vector<unsigned> &row : rows) {
            size_t bytes = row.size() * sizeof i;
            row.front() = row.back() = i + 1;
            if (run.twin)
                memcpy(&packed[offset], row.data(), bytes);
            else
                CHECK(cudaMemcpy(table + offset, row.data(), bytes, cudaMemcpyHostToDevice));
            offset += row.size();
        }
        if (run.twin)
            CHECK(cudaMemcpy(table, packed.data(), words * sizeof i, cudaMemcpyHostToDevice));
        fold_each<<<words / block_threads + 1, block_threads>>>(sums, table, words, 50);
    }
    run.stop(sums);
    add_words(run, sums, words);
}

void long_kernels(Run &run)
{
    Words sum;
    time_steps(run, nullptr, sum, [&](cudaStream_t stream, unsigned step) {
        mix<<<1, 1, 0, stream>>>(sum, step, 100);
    });
}

// The host works for as long as the last kernel does, and then waits. So any delay in submitting
// that kernel is added to the iteration.
template <unsigned launches, unsigned last_us> void bursts(Run &run)
{
    Words sum;
    auto submit = [&](cudaStream_t stream) {
        for (unsigned k = 1; k <= launches; k++)
            mix<<<1, 1, 0, stream>>>(sum, k, k == launches ? last_us : 0);
    };
    std::optional<Graph> graph;
    if (run.twin)
        graph.emplace(submit);
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        if (graph)
            graph->launch();
        else
            submit(nullptr);
        host_spin(last_us);
        CHECK(cudaDeviceSynchronize());
    }
    run.stop(sum);
}

} // namespace

int main()
{
    std::vector<Loop> loops = {
        {"memset", memsets<false>},
        {"upload", uploads},
        {"flag", flags},
        {"swapped", swapped},
        {"sweep", sweep},
        {"jagged-upload", jagged_upload<false>},
        {"jagged-numbered", jagged_upload<true>},
        {"stream", memsets<true>},
        {"snapshots", beside_viewer<memsets<true>>},
        {"long-kernels", long_kernels},
        {"one-launch", bursts<1, 0>},
        {"three-launches", bursts<3, 0>},
        {"host-work", bursts<41, 200>},
    };
    serve_loops({loops});
}
