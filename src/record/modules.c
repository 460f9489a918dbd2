#include "record/modules.h"

#include "base/hot.h"
#include "record/store.h"
#include "record/table.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROGRAM_LINK "/proc/self/exe"

enum {
    MODULES_MAX = 1024
};

static struct module *modules;
static size_t module_count;

struct module_search {
    uintptr_t address;
    struct dl_phdr_info found;
};

bool modules_start(void)
{
    module_count = 0;
    modules = table_create(MODULES_MAX * sizeof *modules);
    return modules;
}

static bool holds(const struct dl_phdr_info *info, uintptr_t address)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct module_search *search = data;
    search->found = *info;
    return holds(info, search->address);
}

static void read_build_id(const char *notes, const Elf64_Phdr *segment, struct record_module *item)
{
    size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        size_t value = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        if (value + note->n_descsz > segment->p_memsz)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0)
            digest_set_build_id(item, notes + value, note->n_descsz);
        at = (value + note->n_descsz + mask) & ~mask;
    }
}

static void find_path(const struct dl_phdr_info *info, char path[RECORD_TEXT_MAX])
{
    const char *name = *info->dlpi_name ? info->dlpi_name : PROGRAM_LINK;
    /* A library keeps the name that it was loaded by, which is the one that users know. */
    if (*info->dlpi_name == '/' || !realpath(name, path))
        snprintf(path, RECORD_TEXT_MAX, "%s", name);
}

static const struct module *add(const struct dl_phdr_info *info, struct record_module *item,
                                uint64_t key)
{
    if (module_count == MODULES_MAX)
        return NULL;
    struct module *module = &modules[module_count++];
    bool program = !*info->dlpi_name;
    module->key = key;
    module->recorder = !program && holds(info, (uintptr_t)&modules);
    module->permanent = program || module->recorder || strstr(info->dlpi_name, "/libc.so.");
    find_path(info, module->path);
    item->flags = (program ? MODULE_PROGRAM : 0) | (module->recorder ? MODULE_RECORDER : 0);
    if (!item->id_size)
        digest_file(program ? PROGRAM_LINK : module->path, item);
    digest_text(item, module->id);
    item->path = store_add_text(module->path);
    module->number = store_add_sealed(ITEM_MODULE, item, sizeof *item).number;
    return module;
}

/* Without a build ID, a library that was loaded again may be another build. */
static uint64_t key_of(const struct dl_phdr_info *info, const struct record_module *item)
{
    uint64_t key = item->id_size || !*info->dlpi_name ? 0 : hash_add(1, info->dlpi_subs);
    for (const char *letter = info->dlpi_name; *letter; letter++)
        key = hash_add(key, (unsigned char)*letter);
    for (size_t i = 0; i < item->id_size; i++)
        key = hash_add(key, item->id[i]);
    return key;
}

static const struct module *intern(const struct dl_phdr_info *info, struct record_module *item)
{
    uint64_t key = key_of(info, item);
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].key == key)
            return &modules[i];
    return add(info, item, key);
}

/* The address is on the caller's stack, so its module stays loaded after the search. */
struct code_address modules_find(uintptr_t address)
{
    struct module_search search = {.address = address};
    if (!dl_iterate_phdr(visit, &search))
        return (struct code_address){.offset = address};
    const struct dl_phdr_info *info = &search.found;
    struct code_address place = {.offset = address - info->dlpi_addr};
    struct record_module item = {0};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            place.frame_index = (const uint8_t *)start;
        if (segment->p_type == PT_NOTE && holds(info, start))
            read_build_id((const char *)start, segment, &item);
    }
    place.module = intern(info, &item);
    return place;
}

static HOT int read_unloads(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    *(uint64_t *)data = info->dlpi_subs;
    return 1;
}

uint64_t modules_generation(void)
{
    uint64_t unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    return unloads;
}
