/* A worker's side of the protocol that runner/worker.py describes, for C and C++. */
#ifndef BENCH_PROTOCOL_SERVE_H
#define BENCH_PROTOCOL_SERVE_H

#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    SERVE_NUMBERS_MAX = 3
};

struct request {
    char row[64], variant[32];
    size_t numbers[SERVE_NUMBERS_MAX]; /* 0 where none was given */
};

/* Comparable between processes. */
static inline double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static inline double resident_mib(void)
{
    char sizes[128];
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(sizes, sizeof sizes, file))
        err(EXIT_FAILURE, "/proc/self/statm");
    fclose(file);
    char *second = sizes + strcspn(sizes, " ");
    return strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE) / (1 << 20);
}

/* Sends the last reply, if there is one, and waits for a request. False when none is left. */
static inline bool serve_next(struct request *request)
{
    char line[256];
    int used = 0;
    fflush(stdout);
    if (!fgets(line, sizeof line, stdin))
        return false;
    if (sscanf(line, "%63s %31s%n", request->row, request->variant, &used) != 2)
        errx(EXIT_FAILURE, "a request is ROW VARIANT [NUMBER...]");
    char *rest = line + used;
    for (size_t i = 0; i < SERVE_NUMBERS_MAX; i++)
        request->numbers[i] = strtoul(rest, &rest, 10);
    return true;
}

static inline void serve_ready(void)
{
    puts("@ ready");
}

static inline void serve_reply(uint64_t digest, double time)
{
    printf("@ %" PRIx64 " %.4f\n", digest, time);
}

static inline void serve_skip(const char *reason)
{
    printf("@ skipped %s\n", reason);
}

/* The runner pins the main thread to the last of its own cores, and new threads inherit that.
 * This moves the caller `index` cores down from there. */
static inline void serve_pin_thread(unsigned index)
{
    cpu_set_t cores;
    if (sched_getaffinity(getppid(), sizeof cores, &cores) != 0)
        return;
    size_t core = CPU_SETSIZE;
    for (unsigned left = index % (unsigned)CPU_COUNT(&cores) + 1; left;) {
        core--;
        left -= CPU_ISSET(core, &cores) != 0;
    }
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

#endif
