#include "common/library_flags.h"

#include <ctype.h>

static bool given[OPTION_COUNT];

const char *library_variable(enum option_id id)
{
    return pool_format(OPTION_PREFIX "%s", option_rows[id].name);
}

bool library_flag_given(enum option_id id)
{
    return given[id];
}

static const char *take(void *state, size_t flag, const char *value)
{
    (void)state;
    enum option_id id = (enum option_id)flag;
    uint64_t number = 0;
    if (!option_parse(id, value, &number)) {
        char valid[128];
        option_describe(id, valid, sizeof valid);
        return pool_format("%s", valid);
    }
    given[id] = true;
    setenv(library_variable(id), value, 1);
    return NULL;
}

static struct flag flag_of(const struct option_row *row)
{
    static const char *const value_names[] = {[TYPE_SWITCH] = FLAG_SWITCH,
                                              [TYPE_SIZE] = "SIZE",
                                              [TYPE_COUNT] = "N",
                                              [TYPE_TEXT] = "PATH"};
    char *name = pool_format("%s", row->name);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
    const char *fallback = row->fallback;
    if (row->type == TYPE_SWITCH)
        fallback = *fallback == '1' ? "on" : "off";
    return (struct flag){name, *row->choices ? row->choices : value_names[row->type],
                         *fallback ? pool_format("%s Default: %s.", row->help, fallback)
                                   : row->help};
}

struct flag_set library_flags(void)
{
    struct flag *flags = pool_zeroed(OPTION_COUNT + 1, sizeof *flags);
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        flags[id] = flag_of(&option_rows[id]);
    return (struct flag_set){flags, take, NULL,
                             "The library's options, which override the " OPTION_PREFIX
                             "* variables:"};
}
