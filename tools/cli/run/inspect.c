#include "run/inspect.h"

#include "common/text.h"
#include "run/preload.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    INTERPRETERS_MAX = 4 /* the kernel's own limit on scripts that run scripts */
};

/* The start of a file: an ELF header or a #! line. */
union head {
    Elf64_Ehdr elf;
    char text[256];
};

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *inspect_find(const char *program)
{
    if (strchr(program, '/'))
        return is_program(program) ? program : NULL;
    const char *folders = getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        int length = (int)strcspn(folders, ":");
        const char *path = text_format("%.*s%s%s", length, folders, length ? "/" : "", program);
        if (is_program(path))
            return path;
        folders += length;
        if (!*folders)
            return NULL;
    }
}

static bool read_at(const char *path, uint64_t offset, void *out, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t got = pread(file, out, size, (off_t)offset);
    close(file);
    return got > 0;
}

/* The loader ignores a preload's path in a program that gains privileges as it starts. */
static const char *privilege_obstacle(const char *path)
{
    struct stat file;
    struct statvfs mount;
    if (stat(path, &file) != 0 || (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
        return NULL;
    if (file.st_mode & S_ISUID && file.st_uid != getuid())
        return "is setuid, so the loader ignores LD_PRELOAD; run a plain copy";
    if (file.st_mode & S_ISGID && file.st_gid != getgid())
        return "is setgid, so the loader ignores LD_PRELOAD; run a plain copy";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities, so the loader ignores LD_PRELOAD; run a plain copy";
    return NULL;
}

static const char *loader_obstacle(const char *path, const Elf64_Ehdr *header)
{
    for (unsigned i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment = {0};
        if (!read_at(path, header->e_phoff + i * sizeof segment, &segment, sizeof segment))
            return "is cut short or corrupt";
        char loader[256] = "";
        if (segment.p_type != PT_INTERP)
            continue;
        read_at(path, segment.p_offset, loader, sizeof loader - 1);
        return strstr(loader, "ld-musl") ? "uses musl, and the library needs glibc" : NULL;
    }
    return "is statically linked, so no loader reads LD_PRELOAD; link it without -static "
           "(a static cudart is fine)";
}

static const char *elf_obstacle(const char *path, const Elf64_Ehdr *header)
{
    Elf64_Ehdr ours = {0};
    if (header->e_ident[EI_CLASS] == ELFCLASS32)
        return "is a 32-bit program, and the library is 64-bit";
    if (read_at(preload_library(), 0, &ours, sizeof ours) && header->e_machine != ours.e_machine)
        return "is built for another processor than the library";
    const char *obstacle = privilege_obstacle(path);
    return obstacle ? obstacle : loader_obstacle(path, header);
}

const char *inspect_obstacle(const char *path)
{
    const char *through = "";
    for (int depth = 0; depth <= INTERPRETERS_MAX && is_program(path); depth++) {
        union head head = {.text = ""};
        const char *obstacle = NULL;
        if (!read_at(path, 0, &head, sizeof head - 1))
            obstacle = privilege_obstacle(path);
        else if (memcmp(head.text, ELFMAG, SELFMAG) == 0)
            obstacle = elf_obstacle(path, &head.elf);
        if (strncmp(head.text, "#!", 2) != 0)
            return obstacle ? text_format("%s%s", through, obstacle) : NULL;
        const char *name = head.text + 2 + strspn(head.text + 2, " \t");
        path = text_format("%.*s", (int)strcspn(name, " \t\n"), name);
        through = text_format("is a script for %s, which ", path);
    }
    return NULL;
}

void inspect_warn(const char *program)
{
    const char *path = inspect_find(program);
    const char *obstacle = path ? inspect_obstacle(path) : NULL;
    if (obstacle)
        log_line("the preload will not take: %s %s", program, obstacle);
}
