#include "run/preload.h"

#include "common/library_flags.h"
#include "report/commands.h"
#include "run/scratch.h"
#include "subcommands.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define LIBRARY "libasyncfill.so"

/* An installation may have another layout than the build tree. */
#define BUILD_TREE_TO_LIBRARIES "../lib"
#ifndef COMMAND_TO_LIBRARIES
#define COMMAND_TO_LIBRARIES BUILD_TREE_TO_LIBRARIES
#endif

static const char *folder_of(const char *path)
{
    return pool_format("%.*s", (int)(strrchr(path, '/') - path), path);
}

const char *preload_command_path(void)
{
    static char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path))
        FAIL(EXIT_TROUBLE, "cannot find this command's own file: %s", strerror(errno));
    return path;
}

const char *preload_library(void)
{
    static const char *const places[] = {COMMAND_TO_LIBRARIES, BUILD_TREE_TO_LIBRARIES};
    const char *here = folder_of(preload_command_path());
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        char resolved[PATH_MAX];
        if (!realpath(pool_format("%s/%s/" LIBRARY, here, places[i]), resolved))
            continue;
        if (strchr(resolved, ':'))
            FAIL(EXIT_TROUBLE, "the loader cannot take a path with a colon: move %s", resolved);
        return pool_format("%s/" LIBRARY, folder_of(resolved));
    }
    FAIL(EXIT_TROUBLE, "cannot find " LIBRARY " in %s/%s", here, places[0]);
}

static const char *list_with(const char *name, const char *item, bool first)
{
    const char *list = getenv(name);
    if (!list || !*list)
        return pool_format("%s=%s", name, item);
    return pool_format("%s=%s:%s", name, first ? item : list, first ? list : item);
}

/* Ours must come before any other dlsym, but AddressSanitizer refuses to start unless first. */
static bool may_go_first(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return !preloaded || !(strstr(preloaded, "libasan.") || strstr(preloaded, "libclang_rt.asan"));
}

const char *const *preload_variables(void)
{
    static const char *variables[3];
    const char *library = preload_library();
    /* LD_PRELOAD splits at spaces, with no way to escape one; LD_LIBRARY_PATH does not. */
    bool spaces = strchr(library, ' ');
    variables[0] = list_with("LD_PRELOAD", spaces ? LIBRARY : library, may_go_first());
    variables[1] = spaces ? list_with("LD_LIBRARY_PATH", folder_of(library), false) : NULL;
    return variables;
}

void preload_enable(void)
{
    for (const char *const *variable = preload_variables(); *variable; variable++)
        putenv((char *)*variable);
}

void preload_resolve_exclusions(const char *program)
{
    const char *patterns = option_values[OPTION_EXCLUDE].text;
    if (!library_flag_given(OPTION_EXCLUDE) || !*patterns)
        return;
    const char *resolved = scratch_path("exclusions");
    if (!report_write_exclusions(patterns, program, resolved))
        exit(EXIT_USAGE);
    setenv(library_variable(OPTION_EXCLUDE), resolved, 1);
}
