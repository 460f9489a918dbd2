/* Which copies and memsets hold the host. */
#include "context_fixture.h"

enum operand_memory {
    DEVICE,
    PINNED,
    MANAGED,
    PAGEABLE
};

/* What is left when a call made behind one kernel returns. */
enum left {
    NOTHING,
    ITSELF,
    BOTH
};

static CUdeviceptr word_in(enum operand_memory place)
{
    static uint32_t pageable;
    CUdeviceptr address = (uintptr_t)&pageable;
    if (place == DEVICE)
        OK(cuMemAlloc(&address, sizeof pageable));
    if (place == MANAGED)
        OK(cuMemAllocManaged(&address, sizeof pageable, CU_MEM_ATTACH_GLOBAL));
    return place == PINNED ? pinned_word() : address;
}

static const struct {
    enum operand_memory to, from;
    enum left blocking, async;
} copies[] = {
    {DEVICE, PAGEABLE, ITSELF, BOTH},     {DEVICE, PINNED, NOTHING, BOTH},
    {DEVICE, DEVICE, BOTH, BOTH},         {PINNED, DEVICE, NOTHING, BOTH},
    {PAGEABLE, DEVICE, NOTHING, NOTHING}, {PINNED, PAGEABLE, NOTHING, NOTHING},
    {MANAGED, DEVICE, NOTHING, BOTH},
};

START_TEST(copy_holds_the_host_as_documented)
{
    CUdeviceptr to = word_in(copies[_i].to);
    CUdeviceptr from = word_in(copies[_i].from);
    store(NULL, f.x, 1);
    OK(cuMemcpy(to, from, sizeof(uint32_t)));
    ck_assert_uint_eq(sim_count(SIM_UNFINISHED), copies[_i].blocking);
    sim_progress();
    store(NULL, f.x, 1);
    OK(cuMemcpyAsync(to, from, sizeof(uint32_t), NULL));
    ck_assert_uint_eq(sim_count(SIM_UNFINISHED), copies[_i].async);
}

START_TEST(memset_holds_the_host_if_it_can_see_the_memory)
{
    CUdeviceptr to = word_in((enum operand_memory)_i);
    store(NULL, f.x, 1);
    OK(cuMemsetD8(to, 1, 1));
    ck_assert_uint_eq(sim_count(SIM_UNFINISHED), _i == DEVICE ? BOTH : NOTHING);
}

START_TEST(sync_memops_makes_a_memset_wait)
{
    OK(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, f.x));
    OK(cuMemsetD16(f.x, 0x0102, 2));
    ck_assert_uint_eq(peek(f.x), 0x01020102);
}

START_TEST(pageable_source_is_read_early_or_late)
{
    sim_set(SIM_LATE_SOURCE, (uint64_t)_i);
    uint32_t value = 1;
    OK(cuMemcpyHtoDAsync(f.x, &value, sizeof value, NULL));
    value = 2;
    OK(cuCtxSynchronize());
    ck_assert_uint_eq(peek(f.x), _i ? 2 : 1);
}

START_TEST(rows_leave_their_gaps_alone)
{
    CUdeviceptr box;
    OK(cuMemAlloc(&box, 12));
    OK(cuMemsetD2D8(box + 1, 4, 'x', 2, 3));
    CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = "a-b-",
                          .srcPitch = 2,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = box,
                          .dstPitch = 4,
                          .dstY = 1,
                          .WidthInBytes = 1,
                          .Height = 2};
    OK(cuMemcpy2D(&rows));
    char seen[12];
    OK(cuMemcpyDtoH(seen, box, sizeof seen));
    ck_assert_mem_eq(seen, "\0xx\0axx\0bxx", sizeof seen);
}

START_TEST(invalid_transfers_submit_nothing)
{
    uint64_t host = 0;
    RETURNS(cuMemsetD8(f.x, 0, 5), CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuMemsetD16(f.x + 1, 0, 1), CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuMemsetD2D8(f.x, 1, 0, 2, 2), CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuMemsetD2D8(f.x, SIZE_MAX, 0, 1, 2), CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuMemsetD8((uintptr_t)&host, 0, 1), CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuMemcpyHtoD(f.x, &host, sizeof host), CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuMemcpyHtoD(f.x, NULL, 1), CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuMemsetD8Async(f.x, 0, 1, (CUstream)&host), CUDA_ERROR_INVALID_HANDLE);
    OK(cuMemcpyHtoD(0, NULL, 0));
    ck_assert_uint_eq(sim_count(SIM_UNFINISHED), 0);
}

void add_transfer_tests(TCase *tests)
{
    tcase_add_loop_test(tests, copy_holds_the_host_as_documented, 0, COUNT(copies));
    tcase_add_loop_test(tests, memset_holds_the_host_if_it_can_see_the_memory, DEVICE, PAGEABLE);
    tcase_add_test(tests, sync_memops_makes_a_memset_wait);
    tcase_add_loop_test(tests, pageable_source_is_read_early_or_late, 0, 2);
    tcase_add_test(tests, rows_leave_their_gaps_alone);
    tcase_add_test(tests, invalid_transfers_submit_nothing);
}
