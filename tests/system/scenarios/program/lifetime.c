/* Resets, forks, exits and faults. */
#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void use_every_rewrite(word value)
{
    cudaStream_t stream = NULL;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamDefault));
    word *x = allocate(MIB);
    word *temporary = allocate(MIB);
    EXPECT(x != temporary);
    LAUNCH(store, stream, .dst = temporary, .value = 1, SLOWLY);
    MUST(cudaMemset2D(x, 512, 0, 16, MIB / 512));
    MUST(cudaMemset(temporary, 0, sizeof(word)));
    upload(x, value);
    LAUNCH(add, stream, .dst = x + 1, .src = x, .value = 1);
    EXPECT_EQ(download(x + 1), value + 1);
    slow_work(NULL);
    MUST(cudaFree(temporary));
    upload(x, 0);
}

void reset_forgets_everything(void)
{
    for (word round = 0; round < 2; round++) {
        use_every_rewrite(round);
        MUST(cudaDeviceReset());
        instruments_start();
    }
    use_every_rewrite(7);
}

void waits_are_skipped_after_a_reset(void)
{
    void *pinned = NULL;
    MUST(cudaMallocHost(&pinned, 64));
    MUST(cudaDeviceReset());
    instruments_start();
    expect_wait_skipped();
}

void forked_child_owes_nothing(void)
{
    word *x = device_words(1);
    volatile word *gate = gate_close(NULL);
    upload(x, 7);
    FILE *complaints = tmpfile();
    EXPECT(complaints);
    pid_t child = fork();
    if (child == 0)
        exit(dup2(fileno(complaints), STDERR_FILENO) < 0);
    expect_clean_exit(child);
    EXPECT_EQ(lseek(fileno(complaints), 0, SEEK_END), 0);
    fclose(complaints);
    gate_open(gate);
    EXPECT_EQ(download(x), 7);
}

static void exit_in_debt(word *mark, size_t size)
{
    load_kernels();
    CUdeviceptr address = 0;
    MUST(UNHOOKED(cuMemHostRegister)(mark, size, CU_MEMHOSTREGISTER_DEVICEMAP));
    MUST(UNHOOKED(cuMemHostGetDevicePointer)(&address, mark, 0));
    word *x = allocate(sizeof(word));
    make_known(KERNEL_mark, NULL,
               (struct kernel_args){.value = ~(uint64_t)(address + sizeof(word))});
    LAUNCH(mark, NULL, .value = ~(uint64_t)address, .delay_us = 20 * SLOW_US);
    upload(x, 1);
    exit(0);
}

void exit_pays(void)
{
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    word *earlier_work_done =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(earlier_work_done != MAP_FAILED);
    pid_t child = fork();
    if (child == 0)
        exit_in_debt(earlier_work_done, size);
    expect_clean_exit(child);
    EXPECT(*earlier_work_done);
}

void device_printf_is_not_lost(void)
{
    pid_t child = fork();
    if (child == 0) {
        word *x = allocate(sizeof(word));
        for (word i = 0; i < 3; i++) {
            LAUNCH(print, NULL, .value = i, SLOWLY);
            upload(x, i);
        }
        exit(0);
    }
    expect_clean_exit(child);
}

void fault_is_returned_in_the_end(void)
{
    word *x = device_words(1);
    LAUNCH(store, NULL, .dst = (word *)8, SLOWLY);
    cudaMemcpy(x, &(word){1}, sizeof(word), cudaMemcpyHostToDevice);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaMemcpy(x, &(word){1}, sizeof(word), cudaMemcpyHostToDevice),
              cudaErrorIllegalAddress);
    NOTE(cudaMemset(x, 0, sizeof(word)));
    NOTE(cudaFree(x));
    abandon_resources();
}

/* Loading a module waits for running kernels, and this one runs until the writes are in. */
void first_writes_come_under_a_polling_kernel(void)
{
    load_kernels();
    cudaStream_t stream = non_blocking_stream();
    word *x = allocate(MIB);
    word *released = allocate(sizeof(word));
    MUST(cudaMemsetAsync(x, 0, sizeof(word), stream));
    MUST(cudaMemsetAsync(released, 0, sizeof(word), stream));
    MUST(cudaStreamSynchronize(stream));
    LAUNCH(poll, stream, .dst = released, .src = x, .value = 1);
    let_time_pass();
    MUST(cudaMemset2D(x + 128, 512, 1, 16, MIB / 512 - 1));
    upload(x, 1);
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(download(released), 1);
    EXPECT_EQ(download(x + 128), 0x01010101);
}

void first_memset_comes_behind_a_polling_kernel(void)
{
    instruments_start();
    word *x = allocate(MIB);
    volatile word *gate = gate_close(NULL);
    MUST(cudaMemset2D(x, 512, 1, 16, MIB / 512));
    gate_open(gate);
    EXPECT_EQ(download(x + 128), 0x01010101);
}
