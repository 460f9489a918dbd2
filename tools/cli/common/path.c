#include "common/path.h"

#include "common/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *path_find_program(const char *program)
{
    if (strchr(program, '/'))
        return path_is_program(program) ? program : NULL;
    const char *folders = getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        int length = (int)strcspn(folders, ":");
        const char *path = pool_format("%.*s%s%s", length, folders, length ? "/" : "", program);
        if (path_is_program(path))
            return path;
        folders += length;
        if (!*folders)
            return NULL;
    }
}
