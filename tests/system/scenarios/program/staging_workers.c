/* The threads behind staged copies leave the rest of the process as it was. */
#include "scenario.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BYTES = 2 * MIB
};

void copies_on_one_core_start_no_thread(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    MUST(sched_setaffinity(0, sizeof one, &one));
    int before = count_threads();
    warm_up_staging(BYTES);
    EXPECT_EQ(count_threads(), before);
}

void workers_take_no_signal(void)
{
    sigset_t user;
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    warm_up_staging(BYTES);
    MUST(sigprocmask(SIG_BLOCK, &user, NULL));
    MUST(kill(getpid(), SIGUSR1));
    EXPECT_EQ(sigwaitinfo(&user, NULL), SIGUSR1);
}

static atomic_size_t faults;
static size_t page_size;

static void open_page(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    faults++;
    mprotect((void *)((uintptr_t)info->si_addr & -page_size), page_size, PROT_READ | PROT_WRITE);
}

/* As a garbage collector or a checkpointer finds the pages that were written. */
void faults_in_a_copy_reach_the_handler(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    word *device = device_words(BYTES / sizeof(word));
    unsigned char *sent = noise(BYTES, 1);
    void *back = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(back != MAP_FAILED);
    warm_up_staging(BYTES);
    MUST(cudaMemcpy(device, sent, BYTES, cudaMemcpyHostToDevice));
    struct sigaction action = {.sa_sigaction = open_page, .sa_flags = SA_SIGINFO};
    MUST(sigaction(SIGSEGV, &action, NULL));
    MUST(cudaMemcpy(back, device, BYTES, cudaMemcpyDeviceToHost));
    EXPECT(faults >= BYTES / page_size);
    EXPECT_EQ(memcmp(sent, back, BYTES), 0);
}

void workers_have_the_callers_protection_keys(void)
{
    word *device = device_words(BYTES / sizeof(word));
    word *keyed = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(keyed != MAP_FAILED);
    memcpy(keyed, noise(BYTES, 1), BYTES);
    warm_up_staging(BYTES);
    int key = pkey_alloc(0, 0); /* without keys it is -1, which stands for none below */
    MUST(pkey_mprotect(keyed, BYTES, PROT_READ, key));
    for (int i = 0; i < 10; i++)
        MUST(cudaMemcpy(device, keyed, BYTES, cudaMemcpyHostToDevice));
    EXPECT_EQ(download(device + MIB_WORDS), keyed[MIB_WORDS]);
}
