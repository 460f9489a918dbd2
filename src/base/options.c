#include "base/options.h"

#include "base/log.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    NAME_MAX_LENGTH = 64
};

const struct option_row option_rows[OPTION_COUNT] = {
#define OPTION(id, type, ...) {#id, TYPE_##type, __VA_ARGS__},
#include "base/options.def"
#undef OPTION
};

struct option_value option_values[OPTION_COUNT];

static bool parse_choice(const char *choices, const char *text, uint64_t *number)
{
    for (uint64_t index = 0; *choices; index++) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncasecmp(choices, text, length) == 0) {
            *number = index;
            return true;
        }
        choices += length + (choices[length] == '|');
    }
    return false;
}

static bool parse_unit(const char *text, unsigned *shift)
{
    uint64_t index = 0;
    if (!parse_choice("|k|m|g|t|b|kb|mb|gb|tb|b|kib|mib|gib|tib", text + (*text == ' '), &index))
        return false;
    *shift = 10 * (unsigned)(index % 5);
    return true;
}

static bool parse_number(const struct option_row *row, const char *text, uint64_t *number)
{
    if (!isdigit((unsigned char)*text))
        return false;
    uint64_t value = 0;
    for (; isdigit((unsigned char)*text); text++) {
        value = value * 10 + (uint64_t)(*text - '0');
        if (value > row->most)
            return false;
    }
    unsigned shift = 0;
    if (*text && (row->type != TYPE_SIZE || !parse_unit(text, &shift)))
        return false;
    if (value > row->most >> shift || value << shift < row->least)
        return false;
    *number = value << shift;
    return true;
}

bool option_parse_switch(const char *text, uint64_t *number)
{
    if (!parse_choice("0|1|off|on|no|yes|false|true", text, number))
        return false;
    *number %= 2;
    return true;
}

bool option_parse(enum option_id id, const char *text, uint64_t *number)
{
    const struct option_row *row = &option_rows[id];
    switch (row->type) {
    case TYPE_CHOICE:
        return parse_choice(row->choices, text, number);
    case TYPE_SWITCH:
        return option_parse_switch(text, number);
    case TYPE_TEXT:
        *number = *text != '\0';
        return true;
    default:
        return parse_number(row, text, number);
    }
}

void option_describe(enum option_id id, char *out, size_t size)
{
    const struct option_row *row = &option_rows[id];
    switch (row->type) {
    case TYPE_CHOICE:
        snprintf(out, size, "%s", row->choices);
        break;
    case TYPE_SWITCH:
        snprintf(out, size, "0|1");
        break;
    case TYPE_TEXT:
        snprintf(out, size, "a path");
        break;
    default:
        snprintf(out, size, "%" PRIu64 " to %" PRIu64 "%s", row->least, row->most,
                 row->type == TYPE_SIZE ? " bytes (K, M or G may follow)" : "");
    }
}

void option_choice_name(enum option_id id, char *out, size_t size)
{
    const char *choice = option_rows[id].choices;
    for (uint64_t i = 0; i < option(id); i++)
        choice += strcspn(choice, "|") + 1;
    snprintf(out, size, "%.*s", (int)strcspn(choice, "|"), choice);
}

static size_t least_of(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t edit_distance(const char *typed, size_t length, const char *known)
{
    size_t row[NAME_MAX_LENGTH + 1];
    length = least_of(length, NAME_MAX_LENGTH);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *known; known++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (toupper((unsigned char)typed[i - 1]) != *known);
            diagonal = row[i];
            row[i] = least_of(replaced, least_of(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static void warn_unknown(const char *name, size_t length)
{
    char names[512] = "";
    const char *nearest = option_rows[0].name;
    for (size_t id = 0, used = 0; id < OPTION_COUNT && used < sizeof names; id++) {
        const char *known = option_rows[id].name;
        if (edit_distance(name, length, known) < edit_distance(name, length, nearest))
            nearest = known;
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", id ? ", " : "", known);
    }
    log_line("ignoring unknown " OPTION_PREFIX "%.*s; did you mean " OPTION_PREFIX
             "%s? The names are %s",
             (int)least_of(length, NAME_MAX_LENGTH), name, nearest, names);
}

static void load_one(const char *setting)
{
    size_t length = strcspn(setting, "=");
    const char *text = setting + length + (setting[length] == '=');
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct option_row *row = &option_rows[id];
        if (strlen(row->name) != length || strncmp(row->name, setting, length) != 0)
            continue;
        uint64_t number = 0;
        if (!*text)
            return; /* an empty variable counts as unset */
        if (option_parse(id, text, &number)) {
            option_values[id] = (struct option_value){number, text, true};
            return;
        }
        char valid[128];
        option_describe(id, valid, sizeof valid);
        log_line("ignoring " OPTION_PREFIX "%s=%.64s: expected %s; using %s", row->name, text,
                 valid, row->fallback);
        return;
    }
    warn_unknown(setting, length);
}

void options_load(char *const *environment)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        option_values[id] = (struct option_value){.text = option_rows[id].fallback};
        option_parse(id, option_rows[id].fallback, &option_values[id].number);
    }
    bool launches_block = false;
    for (; environment && *environment; environment++) {
        if (strncmp(*environment, OPTION_PREFIX, strlen(OPTION_PREFIX)) == 0)
            load_one(*environment + strlen(OPTION_PREFIX));
        launches_block |= strcmp(*environment, "CUDA_LAUNCH_BLOCKING=1") == 0;
    }
    if (launches_block && option(OPTION_MODE) > MODE_OBSERVE)
        option_values[OPTION_MODE] = (struct option_value){MODE_OBSERVE, "observe", true};
}
