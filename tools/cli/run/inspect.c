#include "run/inspect.h"

#include "common/path.h"
#include "common/text.h"
#include "run/preload.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    INTERPRETERS_MAX = 4 /* the kernel's own limit on scripts that run scripts */
};

static const char corrupt[] = "is cut short or corrupt";

static void end_elf(void *elf)
{
    elf_end(elf);
}

/* NULL if the file has no whole ELF header. */
static Elf *open_elf(const char *path, GElf_Ehdr *header)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDREAD);
    close(file);
    pool_defer(end_elf, elf);
    return gelf_getehdr(elf, header) ? elf : NULL;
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

static const char *loader_obstacle(Elf *elf, const GElf_Ehdr *header)
{
    for (int i = 0; i < header->e_phnum; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf, i, &segment))
            return corrupt;
        if (segment.p_type != PT_INTERP)
            continue;
        Elf_Data *loader =
            elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        if (!loader)
            return corrupt;
        bool musl = memmem(loader->d_buf, loader->d_size, "ld-musl", strlen("ld-musl"));
        return musl ? "uses musl, and the library needs glibc" : NULL;
    }
    return "is statically linked, so no loader reads LD_PRELOAD; link it without -static "
           "(a static cudart is fine)";
}

static const char *elf_obstacle(const char *path)
{
    GElf_Ehdr header;
    GElf_Ehdr ours;
    Elf *elf = open_elf(path, &header);
    if (!elf)
        return corrupt;
    if (gelf_getclass(elf) == ELFCLASS32)
        return "is a 32-bit program, and the library is 64-bit";
    if (open_elf(preload_library(), &ours) && header.e_machine != ours.e_machine)
        return "is built for another processor than the library";
    const char *obstacle = privilege_obstacle(path);
    return obstacle ? obstacle : loader_obstacle(elf, &header);
}

const char *inspect_obstacle(const char *path)
{
    const char *through = "";
    for (int depth = 0; depth <= INTERPRETERS_MAX && path_is_program(path); depth++) {
        char line[256] = "";
        FILE *file = fopen(path, "re");
        bool readable = file && fgets(line, sizeof line, file);
        if (file)
            fclose(file);
        const char *obstacle = readable ? NULL : privilege_obstacle(path);
        if (strncmp(line, ELFMAG, SELFMAG) == 0)
            obstacle = elf_obstacle(path);
        if (strncmp(line, "#!", 2) != 0)
            return obstacle ? pool_format("%s%s", through, obstacle) : NULL;
        const char *name = line + 2 + strspn(line + 2, " \t");
        path = pool_format("%.*s", (int)strcspn(name, " \t\n"), name);
        through = pool_format("is a script for %s, which ", path);
    }
    return NULL;
}

void inspect_warn(const char *program)
{
    const char *path = path_find_program(program);
    const char *obstacle = path ? inspect_obstacle(path) : NULL;
    if (obstacle)
        log_line("LD_PRELOAD will have no effect: %s %s", program, obstacle);
}
