/* What uses up a device, and when it comes back. */
#include "context_fixture.h"

#define PAGE ((size_t)2 << 20)

/* Besides the one that the fixture's words share. */
static size_t pages_used(void)
{
    size_t available;
    size_t total;
    OK(cuMemGetInfo(&available, &total));
    ck_assert_uint_eq((total - available) % PAGE, 0);
    return (total - available) / PAGE - 1;
}

static CUmemoryPool default_pool(void)
{
    CUmemoryPool pool;
    OK(cuDeviceGetDefaultMemPool(&pool, 0));
    return pool;
}

static size_t pages_reserved(void)
{
    cuuint64_t reserved;
    OK(cuMemPoolGetAttribute(default_pool(), CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved));
    return reserved / PAGE;
}

START_TEST(small_blocks_share_a_page_until_it_is_empty)
{
    CUdeviceptr blocks[3];
    ck_assert_uint_eq(f.y, f.x + 512);
    for (size_t i = 0; i < 3; i++)
        OK(cuMemAlloc(&blocks[i], PAGE / 2));
    ck_assert_uint_eq(pages_used(), 1);
    OK(cuMemFree(blocks[0]));
    OK(cuMemFree(blocks[1]));
    ck_assert_uint_eq(pages_used(), 1);
    OK(cuMemFree(blocks[2]));
    ck_assert_uint_eq(pages_used(), 0);
}

START_TEST(larger_blocks_have_whole_pages)
{
    CUdeviceptr block;
    OK(cuMemAlloc(&block, PAGE / 2 + 1));
    OK(cuMemAlloc(&block, PAGE + 1));
    ck_assert_uint_eq(block % PAGE, 0);
    ck_assert_uint_eq(pages_used(), 3);
}

START_TEST(plain_block_freed_in_a_stream_stays_until_its_synchronise)
{
    CUdeviceptr block;
    CUdeviceptr another;
    sim_set(SIM_CAPACITY, 2 * PAGE);
    OK(cuMemAlloc(&block, PAGE));
    poll_flag(f.non_blocking[1], f.x, 1);
    OK(cuMemFreeAsync(block, f.non_blocking[0]));
    sim_progress();
    OK(cuStreamQuery(f.non_blocking[0]));
    RETURNS(cuMemAlloc(&another, PAGE), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuMemGetAddressRange(NULL, NULL, block));
    OK(cuStreamSynchronize(f.non_blocking[0]));
    RETURNS(cuMemGetAddressRange(NULL, NULL, block), CUDA_ERROR_NOT_FOUND);
    ck_assert_uint_eq(pages_used(), 0);
}

static void use_pool(CUstream stream, size_t pages)
{
    CUdeviceptr block;
    OK(cuMemAllocAsync(&block, pages * PAGE, stream));
    OK(cuMemFreeAsync(block, stream));
}

START_TEST(only_a_synchronise_that_covers_the_free_trims_a_pool)
{
    uint32_t word;
    use_pool(f.blocking[0], 3);
    OK(cuMemcpyDtoH(&word, f.x, sizeof word));
    OK(cuMemFree(f.y));
    OK(cuMemFreeHost((void *)pinned_word()));
    OK(cuStreamQuery(f.blocking[0]));
    OK(cuStreamSynchronize(f.blocking[1]));
    ck_assert_uint_eq(pages_reserved(), 3);
    ck_assert_uint_eq(pages_used(), 3);
    OK(_i ? cuStreamSynchronize(_i == 1 ? f.blocking[0] : NULL) : cuCtxSynchronize());
    ck_assert_uint_eq(pages_reserved(), 0);
    ck_assert_uint_eq(pages_used(), 0);
}

START_TEST(pool_keeps_its_release_threshold)
{
    OK(cuMemPoolSetAttribute(default_pool(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                             &(cuuint64_t){PAGE}));
    use_pool(NULL, 3);
    OK(cuCtxSynchronize());
    ck_assert_uint_eq(pages_reserved(), 1);
    OK(cuMemPoolTrimTo(default_pool(), 0));
    ck_assert_uint_eq(pages_reserved(), 0);
}

START_TEST(pools_may_be_unsupported)
{
    int supported = 1;
    sim_set(SIM_POOLS, 0);
    OK(cuDeviceGetAttribute(&supported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 0));
    ck_assert_int_eq(supported, 0);
    RETURNS(cuMemFreeAsync(f.x, NULL), CUDA_ERROR_NOT_SUPPORTED);
    RETURNS(cuMemAllocAsync(&f.y, 1, NULL), CUDA_ERROR_NOT_SUPPORTED);
}

START_TEST(first_launch_that_needs_the_heap_allocates_it)
{
    CUdeviceptr slot = pinned_word();
    sim_set(SIM_CAPACITY, 4 * PAGE);
    RETURNS(take_from_heap(NULL, slot), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    ck_assert_uint_eq(sim_count(SIM_UNFINISHED) + pages_used(), 0);
    OK(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 3 * PAGE));
    OK(take_from_heap(NULL, slot));
    OK(take_from_heap(NULL, slot));
    ck_assert_uint_eq(pages_used(), 3);
    RETURNS(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, PAGE), CUDA_ERROR_INVALID_VALUE);
}

void add_capacity_tests(TCase *tests)
{
    tcase_add_test(tests, small_blocks_share_a_page_until_it_is_empty);
    tcase_add_test(tests, larger_blocks_have_whole_pages);
    tcase_add_test(tests, plain_block_freed_in_a_stream_stays_until_its_synchronise);
    tcase_add_loop_test(tests, only_a_synchronise_that_covers_the_free_trims_a_pool, 0, 3);
    tcase_add_test(tests, pool_keeps_its_release_threshold);
    tcase_add_test(tests, pools_may_be_unsupported);
    tcase_add_test(tests, first_launch_that_needs_the_heap_allocates_it);
}
