/* The kernels that only the preloaded library uses, through fill.h. */
#include "base/clock.h"
#include "base/driver.h"
#include "device.h"
#include "fill/module.h"
#include "harness/fill_cases.h"
#include "harness/suite.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const struct fill_module *load(void)
{
    ck_assert_ptr_null(driver_bind(dlopen(DRIVER_SONAME, RTLD_NOW), dlsym));
    const struct fill_module *module = NULL;
    OK(fill_module_load(&module));
    return module;
}

/* FILL_PORTABLE says that the portable PTX is expected, which has no optional kernel. */
static bool has_dependent_launch(const struct fill_module *module)
{
    int major = 0;
    OK(CU(cuDeviceGetAttribute)(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    if (!getenv("FILL_PORTABLE"))
        return major >= 9;
    ck_assert_ptr_null(module->functions[FILL_KERNEL_LINE_LARGE]);
    return false;
}

/* Each write lands on the end of a long fill just before it, which must not overtake it. */
START_TEST(copies_and_tiny_writes_follow_earlier_work)
{
    case_seed(20);
    const struct fill_module *module = load();
    size_t size = device_simulated ? 8192 : 64 << 20;
    unsigned char *memory = device_allocate(MEMORY_DEVICE, size);
    const struct fill_shape poison = {(CUdeviceptr)memory, size, 1, 1, 0, 0, "\xEE", 1};
    bool has_tiny = has_dependent_launch(module);
    if (!has_tiny)
        test_skip("tiny writes, which need compute capability 9.0");
    for (size_t i = 0; i < case_count(200); i++) {
        bool tiny = i % 2 && has_tiny;
        struct fill_case c;
        case_line(&c, case_below(8), 1 + case_below(tiny ? FILL_DEPENDENT_MAX : FILL_VALUE_MAX), 1);
        unsigned char *tail = memory + (size - c.size) / 4 * 4;
        OK(fill_by_kernel(module, &poison, NULL));
        OK((tiny ? fill_dependent : fill_copy_by_kernel)(module, (CUdeviceptr)tail + c.shape.dst,
                                                         c.value, c.shape.width, NULL));
        case_check(&c, device_read(tail, c.size));
    }
}

/* A GPU is polled as the library polls it, with no driver call. */
static void await_ticket(const struct fill_mailbox *mailbox, uint32_t ticket)
{
    if (device_simulated)
        OK(CU(cuCtxSynchronize)());
    uint64_t deadline = clock_ns() + UINT64_C(20000000000);
    while (__atomic_load_n(&mailbox->ticket, __ATOMIC_ACQUIRE) != ticket)
        if (clock_ns() > deadline)
            ck_abort_msg("ticket %u never came", ticket);
}

/* The legacy stream's post must follow kernels in other blocking streams too. */
START_TEST(the_mailbox_gets_what_earlier_work_wrote)
{
    case_seed(21);
    const struct fill_module *module = load();
    struct fill_mailbox *mailbox = device_allocate(MEMORY_PINNED, sizeof *mailbox);
    size_t count = device_simulated ? 4 : 100000;
    CUdeviceptr memory = (CUdeviceptr)device_allocate(MEMORY_DEVICE, count * FILL_MAILBOX_MAX);
    CUstream streams[] = {NULL, device_stream(CU_STREAM_DEFAULT)};
    for (uint32_t ticket = 1; ticket <= case_count(2000); ticket++) {
        unsigned char value[FILL_MAILBOX_MAX];
        size_t size = 1 + case_below(case_below(2) ? 8 : FILL_MAILBOX_MAX);
        case_bytes(value, size);
        struct fill_shape line = {memory, count * size, 1, 1, 0, 0, value, size};
        OK(fill_by_kernel(module, &line, streams[case_below(2)]));
        CUresult status = fill_post_to_mailbox(module, (CUdeviceptr)mailbox,
                                               memory + line.width - size, size, ticket, NULL);
        if (status == CUDA_ERROR_NOT_SUPPORTED && !has_dependent_launch(module)) {
            test_skip("the mailbox, which needs compute capability 9.0");
            return;
        }
        OK(status);
        await_ticket(mailbox, ticket);
        if (memcmp(size > sizeof mailbox->word ? mailbox->bytes : mailbox->word, value, size) != 0)
            ck_abort_msg("ticket %u came with %zu wrong bytes", ticket, size);
    }
}

/* Lets the device catch up, so that it closes boxes at every point of their growth. */
static void dawdle(void)
{
    if (device_simulated && case_below(8) == 0)
        OK(CU(cuCtxSynchronize)());
    for (uint64_t until = clock_ns() + case_below(7000); clock_ns() < until;)
        continue;
}

START_TEST(open_boxes_get_every_slice_and_no_more)
{
    case_seed(22);
    const struct fill_module *module = load();
    struct fill_run *run = NULL;
    OK(fill_run_create(&run));
    ck_assert(!fill_run_extend(run));
    unsigned char *memory = device_allocate(MEMORY_DEVICE, 1 << 20);
    size_t extended = 0;
    for (size_t i = 0; i < case_count(device_simulated ? 150 : 3000); i++) {
        struct fill_case c;
        do
            case_random(&c, 200000);
        while (4 % c.shape.value_size != 0 || c.shape.depth < 2 || c.shape.depth > 300);
        c.size += c.shape.slice_pitch;
        device_poison(memory, c.size);

        struct fill_shape slice = c.shape;
        slice.depth = 1;
        for (size_t z = 0; z < c.shape.depth; z++) {
            slice.dst = (CUdeviceptr)memory + c.shape.dst + z * slice.slice_pitch;
            if (z && fill_run_extend(run))
                extended++;
            else
                OK(fill_run_open(module, run, &slice, NULL));
            if (i % 2)
                dawdle();
        }
        case_check(&c, device_read(memory, c.size));
    }
    ck_assert(!fill_run_extend(run));
    ck_assert(extended > 0 || !device_simulated);
    if (!extended)
        test_skip("open boxes: none stayed open, as under a tool that waits for each launch");
    OK(CU(cuMemHostUnregister)(run));
    fill_run_forget(run);
}

void add_kernel_tests(Suite *suite)
{
    TCase *kernels = device_case(suite, "kernels");
    tcase_add_test(kernels, copies_and_tiny_writes_follow_earlier_work);
    tcase_add_test(kernels, the_mailbox_gets_what_earlier_work_wrote);
    tcase_add_test(kernels, open_boxes_get_every_slice_and_no_more);
}
