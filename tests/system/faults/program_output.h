/* Runs faults_program under the preload, on the simulated driver. */
#ifndef TESTS_FAULTS_PROGRAM_OUTPUT_H
#define TESTS_FAULTS_PROGRAM_OUTPUT_H

#include "harness/output.h"
#include "harness/suite.h"

enum {
    RUN_SECONDS = 240,
    VARIABLES_MAX = 5
};

struct faults_run {
    const char *command, *workload; /* with "staged" in either, copies from 4 KiB are */
    const char *library;            /* the default is the real one */
    const char *driver;             /* its folder; the default is the newest's */
    bool records;
    const char *variables[VARIABLES_MAX];
};

/* Fails the test unless the program succeeds. */
struct child run_program(struct faults_run run);

struct workload_row {
    const char *name, *own_call;
};
extern const struct workload_row workloads[];
extern const int workload_count;

/* A suite with one case, which it also gives back. */
Suite *faults_suite(const char *name, TCase **tests);

#endif
