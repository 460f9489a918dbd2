/* Large pageable copies. Most rows make the staging tiny, so that a short copy has many chunks. */
#include "second_thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    BYTES = 100000,
    WORDS = BYTES / sizeof(word),
    LONG_WORDS = 8 * WORDS
};

static void expect_round_trip(char *device, size_t bytes, size_t skew, const cudaStream_t *stream)
{
    unsigned char *sent = noise(bytes + skew, (unsigned)skew) + skew;
    unsigned char *back = (unsigned char *)pageable_words(bytes / sizeof(word) + 8) + 3;
    if (stream) {
        MUST(cudaMemcpyAsync(device + skew, sent, bytes, cudaMemcpyHostToDevice, *stream));
        MUST(cudaMemcpyAsync(back, device + skew, bytes, cudaMemcpyDeviceToHost, *stream));
        MUST(cudaStreamSynchronize(*stream));
    } else {
        MUST(cudaMemcpy(device + skew, sent, bytes, cudaMemcpyDefault));
        MUST(cudaMemcpy(back, device + skew, bytes, cudaMemcpyDefault));
    }
    EXPECT_EQ(memcmp(sent, back, bytes), 0);
    EXPECT_EQ(back[-1] | back[bytes], 0);
}

void staged_lines_keep_their_bytes(void)
{
    cudaStream_t streams[] = {NULL, cudaStreamPerThread, blocking_stream(), non_blocking_stream()};
    char *device = (char *)device_words(WORDS);
    warm_up_staging(BYTES);
    for (size_t i = 0; i < 10; i++)
        expect_round_trip(device, 65536 + i * i * 401 - i % 2, i,
                          i % 5 ? &streams[i % 5 - 1] : NULL);
}

void staged_copy_of_full_size(void)
{
    const size_t bytes = (size_t)17 * MIB + 5;
    warm_up_staging(bytes);
    expect_round_trip((char *)device_words(bytes / sizeof(word) + 8), bytes, 1, NULL);
}

void staged_copy_of_pool_memory(void)
{
    void *device = NULL;
    warm_up_staging(BYTES);
    MUST(cudaMallocAsync(&device, BYTES, NULL));
    expect_round_trip(device, BYTES, 0, NULL);
    MUST(cudaFreeAsync(device, NULL));
}

struct box {
    size_t width, height, depth;
    size_t pitch, rows; /* on the device. The host has 3 more bytes to a row, and one more row */
};

static CUDA_MEMCPY3D upload_of(struct box box, void *device, const void *host)
{
    return (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                           .srcHost = host,
                           .srcXInBytes = 2,
                           .srcY = 1,
                           .srcPitch = box.pitch + 3,
                           .srcHeight = box.rows + 1,
                           .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                           .dstDevice = (CUdeviceptr)device,
                           .dstPitch = box.pitch,
                           .dstHeight = box.rows,
                           .WidthInBytes = box.width,
                           .Height = box.height,
                           .Depth = box.depth};
}

static CUDA_MEMCPY3D download_of(struct box box, void *device, void *host)
{
    CUDA_MEMCPY3D up = upload_of(box, device, host);
    return (CUDA_MEMCPY3D){.dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = (CUdeviceptr)host,
                           .dstXInBytes = up.srcXInBytes,
                           .dstY = up.srcY,
                           .dstPitch = up.srcPitch,
                           .dstHeight = up.srcHeight,
                           .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = up.dstDevice,
                           .srcPitch = up.dstPitch,
                           .srcHeight = up.dstHeight,
                           .WidthInBytes = box.width,
                           .Height = box.height,
                           .Depth = box.depth};
}

static word checksum(const void *memory, size_t bytes)
{
    word sum = 0;
    for (size_t i = 0; i < bytes; i++)
        sum = sum * 31 + ((const unsigned char *)memory)[i];
    return sum;
}

/* By way of pinned memory, which is never staged. */
static word device_checksum(const void *device, size_t bytes)
{
    word *pinned = pinned_words(bytes / sizeof(word) + 1);
    MUST(cudaMemcpy(pinned, device, bytes, cudaMemcpyDeviceToHost));
    return checksum(pinned, bytes);
}

/* The gaps count too. */
void staged_boxes_keep_their_bytes(void)
{
    static const struct box boxes[] = {
        {1000, 90, 1, 1024, 90}, {9001, 9, 1, 9216, 9}, {100, 7, 120, 128, 9},
        {700, 30, 4, 777, 31},   {5000, 3, 5, 5000, 3}, {300, 1, 300, 512, 2},
    };
    warm_up_staging(BYTES);
    for (unsigned i = 0; i < sizeof boxes / sizeof *boxes; i++) {
        struct box box = boxes[i];
        size_t on_device = box.pitch * box.rows * box.depth;
        size_t on_host = (box.pitch + 3) * (box.rows + 1) * box.depth;
        word *device = device_words(on_device / sizeof(word) + 1);
        unsigned char *back = noise(on_host, i + 50);
        CUDA_MEMCPY3D up = upload_of(box, device, noise(on_host, i));
        CUDA_MEMCPY3D down = download_of(box, device, back);
        MUST(i % 2 ? DRIVER(cuMemcpy3D)(&up) : DRIVER(cuMemcpy3DAsync)(&up, NULL));
        NOTE(device_checksum(device, on_device));
        MUST(DRIVER(cuMemcpy3D)(&down));
        NOTE(checksum(back, on_host));
        MUST(cudaMemcpy2D(device, box.pitch, back, box.pitch + 1, box.width, box.rows * box.depth,
                          cudaMemcpyHostToDevice));
        NOTE(device_checksum(device, on_device));
    }
}

void invalid_large_copies_write_nothing(void)
{
    const struct box box = {1000, 48, 2, 1024, 48};
    char *device = (char *)device_words(WORDS);
    unsigned char *host = noise((size_t)2 * BYTES, 1);
    warm_up_staging(BYTES);
    NOTE(cudaMemcpy(device + 8, host, BYTES, cudaMemcpyHostToDevice));
    NOTE(cudaMemcpy(host, device + 8, BYTES, cudaMemcpyDeviceToHost));
    NOTE(cudaMemcpy(device, NULL, BYTES, cudaMemcpyHostToDevice));
    NOTE(cudaMemcpy2D(device, 1024, host, 1024, 1000, 99, cudaMemcpyHostToDevice));
    cudaGetLastError();
    for (int fault = 0; fault < 4; fault++) {
        CUDA_MEMCPY3D up = upload_of(box, device, host);
        up.srcPitch -= fault == 0 ? 100 : 0;
        up.dstHeight -= fault == 1;
        up.dstZ += fault == 2;
        up.srcMemoryType = fault == 3 ? CU_MEMORYTYPE_DEVICE : up.srcMemoryType;
        up.srcDevice = (CUdeviceptr)host;
        NOTE(DRIVER(cuMemcpy3D)(&up));
    }
    NOTE(device_checksum(device, BYTES));
    NOTE(checksum(host, BYTES));
}

void staged_copies_keep_their_place(void)
{
    word *device = device_words(WORDS);
    word *host = (word *)noise(BYTES, 1);
    cudaStream_t stream = blocking_stream();
    warm_up_staging(BYTES);
    LAUNCH(store, stream, .dst = device, .value = 7, SLOWLY);
    MUST(cudaLaunchHostFunc(stream, set_word, host));
    MUST(cudaMemcpy(device, host, BYTES, cudaMemcpyHostToDevice));
    EXPECT_EQ(download(device), 1);
    LAUNCH(store, NULL, .dst = device + WORDS - 1, .value = 8, SLOWLY);
    MUST(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, stream));
    EXPECT_EQ(host[WORDS - 1], 8);
}

void staged_copies_wait_for_no_other_stream(void)
{
    word *device = device_words(WORDS);
    unsigned char *host = noise(BYTES, 1);
    cudaStream_t stream = blocking_stream();
    volatile word *closed = gate_close(blocking_stream());
    for (int i = 0; i < 6; i++) /* the staging is set up in one of these */
        MUST(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, stream));
    gate_open(closed);
}

void async_upload_of_modest_size_does_not_wait(void)
{
    word *device = device_words(WORDS);
    unsigned char *host = noise(BYTES, 1);
    cudaStream_t stream = blocking_stream();
    warm_up_staging(BYTES);
    for (int in_legacy = 0; in_legacy < 2; in_legacy++) {
        volatile word *closed = gate_close(in_legacy ? NULL : stream);
        MUST(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, stream));
        gate_open(closed);
        EXPECT_EQ(download(device + WORDS - 1), ((word *)host)[WORDS - 1]);
    }
}

static word *buffer;
static pthread_t overwriter;

static void *overwrite(void *unused)
{
    LAUNCH(store, fixture.first, .dst = buffer, .value = 1, .count = LONG_WORDS);
    return unused;
}

static void start_overwriter(void)
{
    MUST(pthread_create(&overwriter, NULL, overwrite, NULL));
    usleep(20000);
}

void snapshot_is_taken_between_kernels(void)
{
    begin();
    buffer = device_words(LONG_WORDS);
    word *snapshot = pageable_words(WORDS);
    warm_up_staging(BYTES);
    interrupt(LEAVING, "cuMemcpyDtoH", start_overwriter);
    MUST(DRIVER(cuMemcpyDtoH)(snapshot, (CUdeviceptr)buffer, BYTES));
    MUST(pthread_join(overwriter, NULL));
    EXPECT_EQ(snapshot[0], snapshot[WORDS - 1]);
    end();
}

void nearly_constant_upload_is_one_piece_of_work(void)
{
    begin();
    buffer = device_words(LONG_WORDS);
    word *host = pageable_words(LONG_WORDS);
    host[LONG_WORDS - 100] = 7;
    interrupt(ENTERING, "cuMemcpyHtoD", start_overwriter);
    MUST(DRIVER(cuMemcpyHtoD)((CUdeviceptr)buffer, host, LONG_WORDS * sizeof(word)));
    MUST(pthread_join(overwriter, NULL));
    EXPECT_EQ(download(buffer), download(buffer + LONG_WORDS - 1));
    end();
}

static atomic_bool has_enough;

static void write_or_take_snapshots(word number)
{
    static word snapshots[2][WORDS];
    MUST(cudaFree(NULL));
    for (word i = 0; number == 2 && !has_enough; i++) {
        MUST(DRIVER(cuMemsetD32Async)((CUdeviceptr)buffer, i, WORDS, NULL));
        usleep(20);
    }
    for (int i = 0; number < 2 && i < 30; i++) {
        MUST(cudaMemcpy(snapshots[number], buffer, BYTES, cudaMemcpyDeviceToHost));
        EXPECT_EQ(snapshots[number][0], snapshots[number][WORDS - 1]);
    }
    has_enough = true;
}

void snapshots_race_with_writes(void)
{
    buffer = device_words(WORDS);
    has_enough = false;
    warm_up_staging(BYTES);
    on_threads(3, write_or_take_snapshots);
}

void large_constant_upload_stays_a_fill(void)
{
    const size_t bytes = (size_t)16 * MIB;
    warm_up_staging(bytes);
    word *zeros = pageable_words(bytes / sizeof(word));
    word *x = device_words(bytes / sizeof(word));
    volatile word *closed = gate_close(NULL);
    MUST(cudaMemcpy(x, zeros, bytes, cudaMemcpyHostToDevice));
    gate_open(closed);
}
