#include "base/thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

bool thread_start(void *(*function)(void *), void *argument)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    int saved = errno;
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t blocked;
    sigset_t before;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    sigprocmask(SIG_SETMASK, &blocked, &before); /* per thread on Linux, and inherited */
    bool started = pthread_create(&thread, &attributes, function, argument) == 0;
    sigprocmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    errno = saved;
    return started;
}

uint32_t thread_key_rights(void)
{
    uint32_t rights = 0;
#if defined(__x86_64__)
    static _Atomic int has_keys = -1; /* remembered, since a hypervisor traps the question */
    unsigned unused = 0;
    unsigned features = 0;
    if (has_keys < 0)
        has_keys =
            __get_cpuid_count(7, 0, &unused, &unused, &features, &unused) && features & bit_OSPKE;
    if (has_keys)
        __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
#endif
    return rights;
}
