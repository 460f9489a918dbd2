/* The options, parsed from options.def. Shared by the library and the command. */
#ifndef ASYNCFILL_BASE_OPTIONS_H
#define ASYNCFILL_BASE_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OPTION_PREFIX "ASYNCFILL_"

enum option_id {
#define OPTION(id, ...) OPTION_##id,
#include "base/options.def"
#undef OPTION
    OPTION_COUNT
};

enum option_type {
    TYPE_CHOICE,
    TYPE_SWITCH,
    TYPE_SIZE,
    TYPE_COUNT,
    TYPE_TEXT
};

/* A choice's value is its position in the row's list. */
enum mode {
    MODE_OFF,
    MODE_OBSERVE,
    MODE_SAFE,
    MODE_OVERLAP,
    MODE_FORCE
};
enum engine {
    ENGINE_AUTO,
    ENGINE_KERNEL,
    ENGINE_DRIVER
};
enum log_level {
    LOG_QUIET,
    LOG_SUMMARY,
    LOG_CALLS
};

struct option_row {
    const char *name; /* without the prefix */
    enum option_type type;
    const char *fallback;
    const char *choices;
    uint64_t least, most;
    const char *help;
};

struct option_value {
    uint64_t number;
    const char *text; /* as given, or the default */
    bool given;
};

extern const struct option_row option_rows[OPTION_COUNT];
extern struct option_value option_values[OPTION_COUNT];

/* Fills option_values from NAME=value strings, which must outlive their use. Warns once about
 * each bad value and each unknown name, and keeps the default. */
void options_load(char *const *environment);

/* Whether `text` is a value of the option; if so, stores it. */
bool option_parse(enum option_id id, const char *text, uint64_t *number);
bool option_parse_switch(const char *text, uint64_t *number);

/* Writes what the option accepts, such as "auto|kernel|driver". */
void option_describe(enum option_id id, char *out, size_t size);

/* Writes the name of a choice's value in force. */
void option_choice_name(enum option_id id, char *out, size_t size);

static inline uint64_t option(enum option_id id)
{
    return option_values[id].number;
}

static inline bool rewriting(void)
{
    return option(OPTION_MODE) >= MODE_SAFE;
}

#endif
