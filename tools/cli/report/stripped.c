#include "report/stripped.h"

#include "report/names.h"

#include <ctype.h>
#include <gelf.h>
#include <string.h>

enum {
    FUNCTION_MAX = 4096,
    NAME_LENGTH_MAX = 80,
    INDEX_HEAD_SIZE = 12,
    LEA_SIZE = 7,
};

struct bytes {
    const unsigned char *data;
    size_t size;
};

/* The file's bytes from an address to the end of its segment. */
static struct bytes bytes_at(Elf *elf, uint64_t address)
{
    size_t size = 0;
    const unsigned char *image = (const unsigned char *)elf_rawfile(elf, &size);
    GElf_Phdr segment;
    for (int i = 0; image && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t inside = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && inside < segment.p_filesz && segment.p_offset <= size &&
            segment.p_filesz <= size - segment.p_offset)
            return (struct bytes){image + segment.p_offset + inside, segment.p_filesz - inside};
    }
    return (struct bytes){0};
}

static uint64_t relative(uint64_t base, const unsigned char *distance)
{
    int32_t value;
    memcpy(&value, distance, sizeof value);
    return base + (uint64_t)(int64_t)value;
}

/* .eh_frame_hdr lists where every function starts. */
static bool function_bounds(Elf *elf, uint64_t offset, uint64_t *begin, uint64_t *end)
{
    GElf_Phdr segment = {0};
    for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
        if (!gelf_getphdr(elf, i, &segment))
            return false;
    struct bytes index = bytes_at(elf, segment.p_vaddr);
    size_t size = index.size < segment.p_filesz ? index.size : segment.p_filesz;
    *begin = 0;
    for (size_t at = INDEX_HEAD_SIZE; at + 2 * sizeof(int32_t) <= size; at += 2 * sizeof(int32_t)) {
        *end = relative(segment.p_vaddr, index.data + at);
        if (*end > offset)
            return *begin != 0;
        *begin = *end;
    }
    return false;
}

static const char *runtime_name_at(Elf *elf, uint64_t address)
{
    struct bytes text = bytes_at(elf, address);
    size_t length = 0;
    while (length < text.size && length < NAME_LENGTH_MAX &&
           (isalnum(text.data[length]) || text.data[length] == '_'))
        length++;
    if (length <= strlen("cuda") || length == text.size || text.data[length])
        return NULL;
    const char *name = (const char *)text.data;
    return name_starts(name + strspn(name, "_"), "cuda") ? name : NULL;
}

/* lea disp32(%rip), %reg */
static bool loads_an_address(const unsigned char *code)
{
    return (code[0] & 0xfb) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 0x05;
}

const char *stripped_runtime_name(const struct binary *binary, uint64_t offset)
{
    GElf_Addr bias = 0;
    GElf_Ehdr header;
    uint64_t begin = 0;
    uint64_t end = 0;
    Elf *elf = binary->module ? dwfl_module_getelf(binary->module, &bias) : NULL;
    if (!elf || !gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64 ||
        !function_bounds(elf, offset, &begin, &end) || end - begin > FUNCTION_MAX)
        return NULL;
    struct bytes code = bytes_at(elf, begin);
    for (size_t at = 0; at + LEA_SIZE <= code.size && begin + at < end; at++) {
        const char *name =
            loads_an_address(code.data + at)
                ? runtime_name_at(elf, relative(begin + at + LEA_SIZE, code.data + at + 3))
                : NULL;
        if (name)
            return name;
    }
    return NULL;
}
