/* Freed blocks are kept and reused, and the program cannot tell. */
#include "scenario.h"

void free_does_not_wait(void)
{
    word *first = allocate(MIB);
    volatile word *gate = gate_close(NULL);
    MUST(cudaFree(first));
    word *second = allocate(MIB);
    gate_open(gate);
    EXPECT(first == second);
    MUST(cudaFree(second));
}

void free_waits(void)
{
    word *block = allocate(MIB);
    const volatile word *earlier_work_done = slow_work(NULL);
    MUST(cudaFree(block));
    EXPECT(*earlier_work_done);
}

void temporaries_do_not_mix(void)
{
    enum {
        ROUNDS = 12
    };
    word *seen = device_words(ROUNDS);
    cudaStream_t streams[] = {NULL, blocking_stream(), blocking_stream()};
    for (word i = 0; i < ROUNDS; i++) {
        word *temporary = allocate(4096);
        LAUNCH(store, streams[i % 3], .dst = temporary, .value = i + 1);
        LAUNCH(add, streams[i % 3], .dst = seen + i, .src = temporary, .delay_us = 500);
        MUST(cudaFree(temporary));
    }
    for (word i = 0; i < ROUNDS; i++)
        EXPECT_EQ(download(seen + i), i + 1);
}

/* Nothing promises it, but fresh memory is zero in practice and old programs rely on that. */
void reused_block_is_zero(void)
{
    word *block = allocate(MIB);
    MUST(cudaMemset(block, 0xff, MIB));
    LAUNCH(store, NULL, .dst = block + 5, .value = 7, SLOWLY);
    MUST(cudaFree(block));
    word *again = allocate(MIB);
    EXPECT(again == block);
    EXPECT_EQ(download(again), 0);
    EXPECT_EQ(download(again + 5), 0);
    EXPECT_EQ(download(again + MIB_WORDS - 1), 0);
    MUST(cudaFree(again));
}

void reused_block_in_a_non_blocking_stream(void)
{
    cudaStream_t stream = non_blocking_stream();
    word *block = allocate(MIB);
    LAUNCH(store, NULL, .dst = block, .value = 1, SLOWLY);
    MUST(cudaFree(block));
    block = allocate(MIB);
    LAUNCH(store, stream, .dst = block, .value = 7);
    let_time_pass();
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(download(block), 7);
    MUST(cudaFree(block));
}

void free_waits_for_non_blocking_streams(void)
{
    cudaStream_t stream = non_blocking_stream();
    word *result = device_words(1);
    word *temporary = allocate(MIB);
    LAUNCH(store, stream, .dst = temporary, .value = 7);
    LAUNCH(add, stream, .dst = result, .src = temporary, SLOWLY);
    MUST(cudaFree(temporary));
    EXPECT_EQ(download(result), 7);
}

void free_waits_for_pinned_results(void)
{
    word *pinned = pinned_words(1);
    word *temporary = allocate(MIB);
    LAUNCH(store, NULL, .dst = temporary, .value = 7, SLOWLY);
    MUST(cudaMemcpyAsync(pinned, temporary, sizeof(word), cudaMemcpyDeviceToHost, NULL));
    MUST(cudaFree(temporary));
    EXPECT_EQ(*pinned, 7);
}

void kept_block_looks_freed(void)
{
    word *block = allocate((size_t)4 * MIB);
    slow_work(NULL);
    MUST(cudaFree(block));

    struct cudaPointerAttributes attributes = {0};
    NOTE(cudaPointerGetAttributes(&attributes, block + 1));
    NOTE(attributes.type);
    CUdeviceptr base = 0;
    size_t size = 0;
    unsigned type = 0;
    NOTE(DRIVER(cuMemGetAddressRange)(&base, &size, (CUdeviceptr)block));
    NOTE(
        DRIVER(cuPointerGetAttribute)(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)block));
    EXPECT_EQ(cudaFree(block), cudaErrorInvalidValue);
    cudaGetLastError();

    word *first = device_words((size_t)4 * MIB_WORDS);
    word *second = device_words((size_t)4 * MIB_WORDS);
    EXPECT(first != second);
    MUST(cudaPointerGetAttributes(&attributes, first));
    EXPECT_EQ(attributes.type, cudaMemoryTypeDevice);
}

void questions_about_kept_blocks_do_not_wait(void)
{
    word *block = allocate(MIB);
    volatile word *gate = gate_close(NULL);
    MUST(cudaFree(block));
    struct cudaPointerAttributes attributes;
    MUST(cudaPointerGetAttributes(&attributes, block));
    gate_open(gate);
}

static unsigned long long buffer_id(const word *block)
{
    unsigned long long id = 0;
    MUST(DRIVER(cuPointerGetAttribute)(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, (CUdeviceptr)block));
    return id;
}

void buffer_ids_are_never_reused(void)
{
    MUST(cudaFree(allocate(MIB)));
    unsigned long long previous = 0;
    for (int round = 0; round < 3; round++) {
        word *block = allocate(MIB);
        unsigned long long id = buffer_id(block);
        EXPECT(id != previous);
        previous = id;
        MUST(cudaFree(block));
    }
}

void reuse_keeps_the_size(void)
{
    MUST(cudaFree(allocate(4096)));
    for (size_t wanted = 4000; wanted < 4200; wanted += 96) {
        word *block = allocate(wanted);
        CUdeviceptr base = 0;
        size_t size = 0;
        MUST(DRIVER(cuMemGetAddressRange)(&base, &size, (CUdeviceptr)block));
        NOTE(size);
        MUST(cudaFree(block));
    }
}

void reuse_keeps_the_pitch(void)
{
    static const size_t shapes[][2] = {{1000, 8}, {1000, 8}, {4096, 2}, {512, 16}, {1000, 8}};
    word *seen = device_words(1);
    MUST(cudaFree(allocate(8192)));
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        void *matrix = NULL;
        size_t pitch = 0;
        MUST(cudaMallocPitch(&matrix, &pitch, shapes[i][0], shapes[i][1]));
        NOTE(pitch);
        word *last = (word *)((char *)matrix + pitch * (shapes[i][1] - 1) + shapes[i][0]) - 1;
        LAUNCH(store, NULL, .dst = last, .value = i);
        LAUNCH(add, NULL, .dst = seen, .src = last, .delay_us = 500);
        MUST(cudaFree(matrix));
        EXPECT_EQ(download(seen), i);
    }
}

void pitched_free_does_not_wait(void)
{
    void *first = NULL;
    void *second = NULL;
    size_t pitch = 0;
    MUST(cudaMallocPitch(&first, &pitch, 3000, 70));
    volatile word *gate = gate_close(NULL);
    MUST(cudaFree(first));
    MUST(cudaMallocPitch(&second, &pitch, 3000, 70));
    gate_open(gate);
    EXPECT(first == second);
    MUST(cudaFree(second));
}

void reuse_keeps_to_the_context(void)
{
    MUST(cudaFree(allocate(MIB)));
    CUcontext first = NULL;
    MUST(DRIVER(cuCtxGetCurrent)(&first));
    CUcontext second = create_context();
    word *block = allocate(MIB);
    CUcontext owner = NULL;
    MUST(DRIVER(cuPointerGetAttribute)(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)block));
    EXPECT(owner == second);

    /* A block may be freed from any context, and is not that context's to keep. */
    MUST(DRIVER(cuCtxSetCurrent)(first));
    MUST(cudaFree(block));
    MUST(DRIVER(cuCtxDestroy)(second));
    for (int i = 0; i < 2; i++)
        EXPECT_EQ(download(device_words(MIB_WORDS)), 0);
}

/* The driver likes to hand a freed address out again, as whatever is asked for next. */
void address_comes_back_as_another_kind(void)
{
    word *scratch = device_words(BUSY_WORDS);
    for (int round = 0; round < 2; round++) {
        word *plain = allocate((size_t)2 * MIB);
        upload(plain, 1);
        const volatile word *done = NULL;
        if (round == 1) { /* makes the free a real one */
            done = slow_work(non_blocking_stream());
        }
        MUST(cudaFree(plain));
        EXPECT(!done || *done);

        void *managed = NULL;
        MUST(cudaMallocManaged(&managed, (size_t)2 * MIB, cudaMemAttachGlobal));
        busy_without_kernels(scratch, NULL);
        MUST(cudaMemset(managed, 1, sizeof(word)));
        EXPECT_EQ(*(word *)managed, 0x01010101);
        MUST(cudaFree(managed));
    }
}
