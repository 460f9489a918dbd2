#include "run/scratch.h"

#include "common/text.h"
#include "subcommands.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char folder[PATH_MAX];
static pid_t remover; /* a forked child must leave the folder alone */

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void scratch_remove(void)
{
    if (remover == getpid())
        nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void scratch_keep(void)
{
    remover = 0;
}

const char *scratch_path(const char *name)
{
    if (!*folder) {
        const char *parent = getenv("TMPDIR");
        parent = parent && *parent ? parent : "/tmp";
        const char *made = mkdtemp(pool_format("%s/asyncfill-XXXXXX", parent));
        if (!made || !realpath(made, folder))
            FAIL(EXIT_TROUBLE, "cannot make a folder in %s: %s; set TMPDIR", parent,
                 strerror(errno));
        remover = getpid();
        atexit(scratch_remove);
    }
    return pool_format("%s/%s", folder, name);
}

const char *scratch_copy(const char *path, const char *name)
{
    const char *copy = scratch_path(name);
    FILE *from = fopen(path, "re");
    FILE *to = from ? fopen(copy, "we") : NULL;
    char block[1 << 16];
    for (size_t size; to && !ferror(to) && (size = fread(block, 1, sizeof block, from));)
        fwrite(block, 1, size, to);
    if (!to || ferror(from) || ferror(to) || fclose(to) != 0)
        FAIL(EXIT_TROUBLE, "cannot copy %s to %s: %s", path, copy, strerror(errno));
    fclose(from);
    return copy;
}
