/* The unwinder, against glibc's. */
#include "harness/suite.h"
#include "record/modules.h"
#include "record/unwind.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static struct walk walk;
static bool same_as_before;

static NOINLINE void take_walk(void)
{
    struct registers here = registers_here();
    same_as_before = fingerprint_matches(&walk.fingerprint, here.sp);
    unwind(here, here.fp, 0, &walk);
}

static NOINLINE void compare(void)
{
    void *expected[2 * RECORD_FRAMES_MAX];
    int depth = backtrace(expected, 2 * RECORD_FRAMES_MAX);
    take_walk();
    /* A sanitiser wraps backtrace in a frame of its own. */
    int extra = expected[1] != __builtin_return_address(0);
    depth -= extra;
    ck_assert_int_eq((int)walk.depth, depth < RECORD_FRAMES_MAX ? depth : RECORD_FRAMES_MAX);
    for (size_t i = 1; i < walk.depth; i++)
        ck_assert_uint_eq(frame_offset(walk.frames[i]),
                          modules_find((uintptr_t)expected[i + (size_t)extra] - 1).offset);
}

static NOINLINE void with_varying_frame(size_t size, void (*next)(void))
{
    char bytes[size];
    KEEP(bytes);
    next();
    KEEP(bytes);
}

static NOINLINE void with_realigned_frame(size_t size)
{
    _Alignas(256) char aligned[256];
    char bytes[size];
    KEEP(aligned);
    KEEP(bytes);
    with_varying_frame(size, compare);
    KEEP(bytes);
}

static NOINLINE void with_large_frame(void)
{
    char bytes[300000];
    KEEP(bytes);
    with_realigned_frame((size_t)rand() % 64 + 1); /* NOLINT: any size that is not a constant */
    KEEP(bytes);
}

static NOINLINE void recurse(unsigned depth) /* NOLINT(misc-no-recursion) */
{
    if (depth)
        recurse(depth - 1);
    else
        compare();
    KEEP(depth);
}

static int compare_from_libc(const void *a, const void *b)
{
    with_large_frame();
    return a < b;
}

static void *run_thread(void *unused)
{
    with_large_frame();
    return unused;
}

START_TEST(it_agrees_through_every_kind_of_frame)
{
    with_large_frame();
    recurse(100);
    qsort((int[]){1, 2}, 2, sizeof(int), compare_from_libc);
    pthread_t thread;
    ck_assert(!pthread_create(&thread, NULL, run_thread, NULL) && !pthread_join(thread, NULL));
}

static NOINLINE void from_two_lines(bool first)
{
    if (first) { /* the instructions around this call keep compilers from merging the two */
        __asm__ volatile("nop" ::: "memory");
        with_varying_frame(8, take_walk);
        __asm__ volatile("nop" ::: "memory");
    } else {
        with_varying_frame(8, take_walk);
    }
    KEEP(first);
}

START_TEST(a_fingerprint_tells_lines_of_one_function_apart)
{
    static volatile int rounds = 6;
    for (int i = 0; i < rounds; i++) {
        from_two_lines(i / 2 % 2);
        ck_assert_int_eq(same_as_before, i % 2);
    }
}

static void run_on_fibre(void (*body)(void))
{
    const size_t size = 1 << 20;
    char *stack = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(mprotect(stack, size, PROT_READ | PROT_WRITE), 0);
    ucontext_t home;
    ucontext_t fibre;
    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    fibre.uc_link = &home;
    makecontext(&fibre, body, 0);
    swapcontext(&home, &fibre);
}

#if defined(__x86_64__)
/* One has no unwind table. The other's points far past the top of the stack. */
void without_table(void (*next)(void));
void with_wrong_table(void (*next)(void));
__asm__(".pushsection .text\n"
        "without_table: push %rax; call *%rdi; pop %rax; ret\n"
        "with_wrong_table: .cfi_startproc; push %rax; .cfi_def_cfa_offset 65536\n"
        "call *%rdi; pop %rax; ret; .cfi_endproc\n"
        ".popsection");

static void through_bad_tables(void)
{
    without_table(take_walk);
    ck_assert_uint_eq(walk.depth, 1);
    with_wrong_table(take_walk);
    ck_assert_uint_eq(walk.depth, 1);
}

START_TEST(a_missing_or_wrong_table_ends_the_walk)
{
    run_on_fibre(through_bad_tables);
}
#endif

START_TEST(a_walk_ends_with_a_fibres_stack)
{
    run_on_fibre(take_walk);
    ck_assert_uint_le(walk.depth, 2);
}

static void start(void)
{
    ck_assert(modules_start() && unwind_start());
}

Suite *test_suite(void)
{
    TCase *tests = tcase_create("unwind");
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, it_agrees_through_every_kind_of_frame);
    tcase_add_test(tests, a_fingerprint_tells_lines_of_one_function_apart);
    tcase_add_test(tests, a_walk_ends_with_a_fibres_stack);
#if defined(__x86_64__)
    tcase_add_test(tests, a_missing_or_wrong_table_ends_the_walk);
#endif
    Suite *suite = suite_create("unwinder");
    suite_add_tcase(suite, tests);
    return suite;
}
