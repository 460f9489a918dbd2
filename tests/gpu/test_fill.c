/* The API on a GPU. Under compute-sanitizer: CK_FORK=no CK_EXCLUDE_TAGS=concurrent FILL_CASES=60.
 */
#include "harness/fill_cases.h"
#include "harness/suite.h"
#include "system/fill/device.h"

#include <asyncfill/asyncfill.h>

const bool device_simulated = false;

const char device_module_image[] = ".version 7.0\n"
                                   ".target sm_50\n"
                                   ".address_size 64\n"
                                   ".visible .global .align 8 .b8 device_symbol[256];\n"
                                   ".visible .const .align 8 .b8 constant_symbol[256];\n"
                                   ".visible .entry poll(.param .u64 word, .param .u64 seen) {\n"
                                   "    .reg .u64 from, to, deadline, now;\n"
                                   "    .reg .u32 value;\n"
                                   "    .reg .pred waiting;\n"
                                   "    ld.param.u64 from, [word];\n"
                                   "    ld.param.u64 to, [seen];\n"
                                   "    mov.u64 now, %globaltimer;\n"
                                   "    add.u64 deadline, now, 3000000000;\n"
                                   "again:\n"
                                   "    ld.volatile.u32 value, [from];\n"
                                   "    mov.u64 now, %globaltimer;\n"
                                   "    setp.eq.u32 waiting, value, 0xEEEEEEEE;\n"
                                   "    setp.lt.and.u64 waiting, now, deadline, waiting;\n"
                                   "    @waiting bra again;\n"
                                   "    st.u32 [to], value;\n"
                                   "    ret;\n"
                                   "}\n";

/* Reads both ends, and the bytes around every multiple of 2^30. */
static void check_huge_line(const unsigned char *dst, size_t size, const char *value, size_t period)
{
    ck_assert_uint_eq(*device_read(dst - 1, 1), CASE_POISON);
    ck_assert_uint_eq(*device_read(dst + size, 1), CASE_POISON);
    for (size_t mark = 0; mark < size + (1 << 30); mark += 1 << 30) {
        size_t from = mark >= size ? size - 8192 : mark ? mark - 4096 : 0;
        const unsigned char *bytes = device_read(dst + from, 8192);
        for (size_t i = 0; i < 8192; i++)
            if (bytes[i] != (unsigned char)value[(from + i) % period])
                ck_abort_msg("byte %zu of %zu-byte values is %#x", from + i, period, bytes[i]);
    }
}

START_TEST(more_than_2_to_the_32_elements)
{
    const size_t count = ((size_t)1 << 32) + 100001;
    for (size_t period = 1; period <= 3; period++) {
        CUdeviceptr memory = 0;
        CUresult status = CU(cuMemAlloc)(&memory, count * period + 2);
        if (status == CUDA_ERROR_OUT_OF_MEMORY) {
            test_skip("some fills of 2^32 elements, which need 12 GiB of the device's memory");
            return;
        }
        OK(status);
        device_poison((void *)memory, count * period + 2);
        OK(asyncfill_fill((char *)memory + 1, "abc", period, count, NULL));
        check_huge_line((unsigned char *)memory + 1, count * period, "abc", period);
        OK(CU(cuMemFree)(memory));
    }
}

START_TEST(pool_and_graph_allocations)
{
    CUstream stream = device_stream(CU_STREAM_NON_BLOCKING);
    void *result = device_allocate(MEMORY_DEVICE, 12);
    for (int captured = 0; captured < 2; captured++) {
        device_poison(result, 12);
        if (captured)
            OK(CU(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        CUdeviceptr temporary = 0;
        OK(CU(cuMemAllocAsync)(&temporary, 3000, stream));
        ck_assert_int_eq(asyncfill_fill((void *)temporary, "abc", 3, 1001, stream),
                         CUDA_ERROR_INVALID_VALUE);
        OK(asyncfill_fill((void *)temporary, "abc", 3, 1000, stream));
        OK(CU(cuMemcpyAsync)((CUdeviceptr)result, temporary + 2988, 12, stream));
        OK(CU(cuMemFreeAsync)(temporary, stream));
        if (captured) {
            CUgraph graph = NULL;
            CUgraphExec runnable = NULL;
            OK(CU(cuStreamEndCapture)(stream, &graph));
            OK(CU(cuGraphInstantiateWithFlags)(&runnable, graph, 0));
            OK(CU(cuGraphLaunch)(runnable, stream));
        }
        ck_assert_mem_eq(device_read(result, 12), "abcabcabcabc", 12);
    }
}

START_TEST(a_reserved_range_is_writable_where_it_is_mapped)
{
    const char value[] = "twelve bytes";
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    const size_t piece = 2 << 20;
    CUdeviceptr range = 0;
    OK(CU(cuMemAddressReserve)(&range, 3 * piece, 0, 0, 0));
    for (size_t i = 0; i < 2; i++) {
        CUmemGenericAllocationHandle handle = 0;
        CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
        OK(CU(cuMemCreate)(&handle, piece, &properties, 0));
        OK(CU(cuMemMap)(range + i * piece, piece, 0, handle, 0));
        OK(CU(cuMemSetAccess)(range + i * piece, piece, &access, 1));
    }
    char *seam = (char *)range + piece;
    for (size_t value_size = 1; value_size <= 12; value_size += 11) {
        OK(asyncfill_fill(seam - 6, value, value_size, 12 / value_size, NULL));
        ck_assert_int_eq(device_read(seam - 6, 6)[0], value[0]);
        ck_assert_int_eq(device_read(seam, 6)[5], value[11 % value_size]);
    }
    ck_assert_int_eq(asyncfill_fill(seam + piece - 6, value, 12, 1, NULL),
                     CUDA_ERROR_INVALID_VALUE);
}

Suite *test_suite(void)
{
    if (!have_gpu())
        return NULL;
    Suite *suite = fill_suite("fills on a GPU");
    TCase *gpu = device_case(suite, "gpu");
    tcase_add_test(gpu, more_than_2_to_the_32_elements);
    tcase_add_test(gpu, pool_and_graph_allocations);
    tcase_add_test(gpu, a_reserved_range_is_writable_where_it_is_mapped);
    return suite;
}
