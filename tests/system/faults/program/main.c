#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void tell(const struct story *story)
{
    story->tell();
}

static const struct {
    const char *name;
    void (*run)(void);
    void (*run_story)(const struct story *story);
} commands[] = {
    {"tell", NULL, tell},
    {"fail-driver", NULL, fail_each_driver_call},
    {"fail-host", NULL, fail_each_allocation},
    {"fault", NULL, fault_each_kernel},
    {"intrude", NULL, intrude_at_each_call},
    {"crowd-shared", crowd_shared, NULL},
    {"crowd-separate", crowd_separate, NULL},
    {"crowd-mixed", crowd_mixed, NULL},
    {"marathon", marathon, NULL},
    {"exec", exec_with_work_pending, NULL},
    {"fork", fork_among_threads, NULL},
    {"exit", exit_among_threads, NULL},
    {"exit-faulted", exit_after_a_fault, NULL},
};

static const struct story *story_named(const char *name)
{
    const struct story *const lists[] = {tours, encounters, NULL};
    for (size_t i = 0; lists[i]; i++)
        for (const struct story *story = lists[i]; story->name; story++)
            if (strcmp(story->name, name) == 0)
                return story;
    fail("no story is called %s", name);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    gpu_register();
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (argc != (commands[i].run ? 2 : 3) || strcmp(argv[1], commands[i].name) != 0)
            continue;
        if (commands[i].run)
            commands[i].run();
        else
            commands[i].run_story(story_named(argv[2]));
        return EXIT_SUCCESS;
    }
    fail("usage: faults_program COMMAND [STORY]; main.c lists the commands");
}
