#include "tune/compare.h"

#include "common/text.h"
#include "subcommands.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every array of views here holds the bare runs and then the run under test. */
enum {
    TESTED = REFERENCES,
    SIDES
};

struct text_view {
    const char *start;
    size_t size;
};

static struct text_view map_file(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0)
        FAIL(EXIT_TROUBLE, "cannot read %s: %s", path, strerror(errno));
    size_t size = (size_t)status.st_size;
    const char *start = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : "";
    if (start == MAP_FAILED)
        FAIL(EXIT_TROUBLE, "cannot read %s: %s", path, strerror(errno));
    close(file);
    return (struct text_view){start, size};
}

static bool equal(struct text_view a, struct text_view b)
{
    return a.size == b.size && memcmp(a.start, b.start, a.size) == 0;
}

static bool references_agree(const struct text_view views[SIDES])
{
    for (int i = 1; i < REFERENCES; i++)
        if (!equal(views[0], views[i]))
            return false;
    return true;
}

static bool same_counts(const size_t counts[SIDES])
{
    for (int i = 1; i < REFERENCES; i++)
        if (counts[i] != counts[0])
            return false;
    return true;
}

static struct text_view take_front(struct text_view *text, size_t size)
{
    struct text_view front = {text->start, size};
    *text = (struct text_view){text->start + size, text->size - size};
    return front;
}

static bool in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '.' || letter == '-' || letter == '+';
}

/* A run of letters and digits, or one mark. Empty at the end of the line. */
static struct text_view next_word(struct text_view *line)
{
    while (line->size && isspace((unsigned char)*line->start))
        take_front(line, 1);
    size_t size = 0;
    while (size < line->size && in_word(line->start[size]))
        size++;
    return take_front(line, size || !line->size ? size : 1);
}

static bool is_ignored(struct text_view line, const regex_t *ignore)
{
    static const char ours[] = "asyncfill: ";
    if (line.size >= strlen(ours) && memcmp(line.start, ours, strlen(ours)) == 0)
        return true;
    regmatch_t range = {0, (regoff_t)line.size};
    return ignore && regexec(ignore, line.start, 1, &range, REG_STARTEND) == 0;
}

/* The next line that counts, with its newline. Empty at the end of the text. */
static struct text_view next_line(struct text_view *text, const regex_t *ignore)
{
    for (;;) {
        const char *end = memchr(text->start, '\n', text->size);
        struct text_view line =
            take_front(text, end ? (size_t)(end + 1 - text->start) : text->size);
        if (!line.size || !is_ignored(line, ignore))
            return line;
    }
}

static bool line_differs(struct text_view lines[SIDES])
{
    if (references_agree(lines))
        return !equal(lines[0], lines[TESTED]);
    size_t counts[SIDES] = {0};
    for (int i = 0; i < SIDES; i++)
        for (struct text_view rest = lines[i]; next_word(&rest).size;)
            counts[i]++;
    if (!same_counts(counts))
        return false;
    for (size_t n = 0; n < counts[0]; n++) {
        struct text_view words[SIDES];
        for (int i = 0; i < SIDES; i++)
            words[i] = next_word(&lines[i]);
        if (references_agree(words) && !equal(words[0], words[TESTED]))
            return true;
    }
    return counts[TESTED] != counts[0];
}

static const char *at_line(struct text_view text, const char *place)
{
    size_t number = 1;
    for (const char *letter = text.start; letter < place; letter++)
        number += *letter == '\n';
    return pool_format("at line %zu", number);
}

/* Compares `count` lines, after leaving out skips[i] of each text. */
static const char *lines_difference(const struct text_view texts[SIDES], const size_t skips[SIDES],
                                    size_t count, const regex_t *ignore, bool until_variation)
{
    struct text_view rest[SIDES];
    for (int i = 0; i < SIDES; i++) {
        rest[i] = texts[i];
        for (size_t n = 0; n < skips[i]; n++)
            next_line(&rest[i], ignore);
    }
    for (size_t n = 0; n < count; n++) {
        struct text_view lines[SIDES];
        for (int i = 0; i < SIDES; i++)
            lines[i] = next_line(&rest[i], ignore);
        if (until_variation && !references_agree(lines))
            return NULL;
        const char *place = lines[TESTED].start;
        if (line_differs(lines))
            return at_line(texts[TESTED], place);
    }
    return NULL;
}

/* When the bare runs differ in length, lines can still be paired from the top until they first
 * vary, and the last lines, where results tend to be, from the bottom. */
static const char *ragged_difference(const struct text_view texts[SIDES],
                                     const size_t counts[SIDES], const regex_t *ignore)
{
    size_t skips[SIDES] = {0};
    const char *difference = lines_difference(texts, skips, SIZE_MAX, ignore, true);
    if (difference)
        return difference;
    for (int i = 0; i < SIDES; i++)
        skips[i] = counts[i] ? counts[i] - 1 : 0;
    return lines_difference(texts, skips, 1, ignore, false);
}

static const char *text_difference(const struct text_view texts[SIDES], const regex_t *ignore)
{
    size_t counts[SIDES] = {0};
    for (int i = 0; i < SIDES; i++)
        for (struct text_view rest = texts[i]; next_line(&rest, ignore).size;)
            counts[i]++;
    if (!same_counts(counts))
        return ragged_difference(texts, counts, ignore);
    return lines_difference(texts, (size_t[SIDES]){0}, counts[0] + 1, ignore, false);
}

static const char *binary_difference(const struct text_view files[SIDES])
{
    size_t sizes[SIDES];
    for (int i = 0; i < SIDES; i++)
        sizes[i] = files[i].size;
    if (!same_counts(sizes))
        return NULL;
    if (sizes[TESTED] != sizes[0])
        return "in size";
    for (size_t at = 0; at < sizes[0]; at++) {
        bool stable = files[TESTED].start[at] != files[0].start[at];
        for (int i = 1; stable && i < REFERENCES; i++)
            stable = files[i].start[at] == files[0].start[at];
        if (stable)
            return pool_format("at byte %zu", at);
    }
    return NULL;
}

struct comparison compare_files(const char *const references[REFERENCES], const char *path,
                                const regex_t *ignore)
{
    struct text_view files[SIDES];
    for (int i = 0; i < SIDES; i++)
        files[i] = map_file(i == TESTED ? path : references[i]);
    struct comparison result = {.partial = !references_agree(files)};
    if (!equal(files[0], files[TESTED]))
        result.difference = memchr(files[0].start, '\0', files[0].size)
                                ? binary_difference(files)
                                : text_difference(files, ignore);
    for (int i = 0; i < SIDES; i++)
        if (files[i].size)
            munmap((void *)files[i].start, files[i].size);
    return result;
}
