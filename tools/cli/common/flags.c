#include "common/flags.h"

#include "commands.h"
#include "common/text.h"
#include "run/inspect.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    OWN_FLAGS_MAX = 16,
    /* What getopt_long returns: one of these plus an index. */
    SET = 0x100,
    CLEAR = 0x200,
    OWN = 0x300
};

const char *flags_variable(enum option_id id)
{
    return text_format(OPTION_PREFIX "%s", option_rows[id].name);
}

static const char *flag_name(enum option_id id)
{
    char *name = text_format("%s", option_rows[id].name);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
    return name;
}

static void print_option(enum option_id id)
{
    static const char *const value_names[] = {
        [TYPE_SIZE] = "SIZE", [TYPE_COUNT] = "N", [TYPE_TEXT] = "PATH"};
    const struct option_row *row = &option_rows[id];
    if (row->type == TYPE_SWITCH)
        printf("  --%s, --no-%s", flag_name(id), flag_name(id));
    else
        printf("  --%s %s", flag_name(id), *row->choices ? row->choices : value_names[row->type]);
    if (row->type == TYPE_SWITCH)
        printf(" (default: %s)", strcmp(row->fallback, "1") == 0 ? "on" : "off");
    else if (*row->fallback)
        printf(" (default: %s)", row->fallback);
    printf("\n      %s\n", row->help);
}

static void print_help(const struct syntax *syntax)
{
    printf("usage: asyncfill %s\n\n", syntax->usage);
    for (const struct flag *flag = syntax->flags; flag->name; flag++)
        printf("  --%s%s%s\n      %s\n", flag->name, flag->value ? " " : "",
               flag->value ? flag->value : "", flag->help);
    printf("%sThe library's options, which override the " OPTION_PREFIX "* variables:\n",
           syntax->flags->name ? "\n" : "");
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        print_option(id);
}

static void fill_table(struct option *table, const struct flag *flags)
{
    *table++ = (struct option){"help", no_argument, NULL, 'h'};
    for (int i = 0; i < OWN_FLAGS_MAX && flags[i].name; i++)
        *table++ = (struct option){flags[i].name, flags[i].value ? required_argument : no_argument,
                                   NULL, OWN + i};
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        bool is_switch = option_rows[id].type == TYPE_SWITCH;
        *table++ = (struct option){flag_name(id), is_switch ? optional_argument : required_argument,
                                   NULL, SET + (int)id};
        if (is_switch)
            *table++ = (struct option){text_format("no-%s", flag_name(id)), no_argument, NULL,
                                       CLEAR + (int)id};
    }
}

static void set_option(enum option_id id, const char *text)
{
    uint64_t number = 0;
    if (!option_parse(id, text, &number)) {
        char valid[128];
        option_describe(id, valid, sizeof valid);
        FAIL(EXIT_USAGE, "--%s takes %s, not '%s'", flag_name(id), valid, text);
    }
    setenv(flags_variable(id), text, 1);
}

static bool is_dashes(const char *word)
{
    return word && strcmp(word, "--") == 0;
}

/* Whether it is `--` or one of the table's flags. */
static bool is_ours(const struct option *table, const char *word)
{
    if (!word || strncmp(word, "--", 2) != 0)
        return false;
    size_t length = strcspn(word + 2, "=");
    for (; table->name; table++)
        if (strlen(table->name) == length && strncmp(table->name, word + 2, length) == 0)
            return true;
    return is_dashes(word);
}

static bool is_on_or_off(const char *word)
{
    uint64_t number = 0;
    return word && option_parse_switch(word, &number);
}

/* The value of the flag that getopt_long has just read from `word`, or NULL. */
static const char *take_value(const struct option *table, const struct option *flag,
                              const char *word, char **argv, bool needs_program)
{
    if (optarg && !strchr(word, '=') && is_ours(table, optarg))
        FAIL(EXIT_USAGE, "'%s' needs a value, but '%s' follows it", word, optarg);
    const char *next = argv[optind];
    if (optarg || !is_on_or_off(next))
        return optarg;
    /* true, false and yes are programs too, and the last word has no other to leave that to. */
    bool may_be_program = needs_program || flag->has_arg == no_argument;
    if (may_be_program && !argv[optind + 1] && inspect_find(next))
        return NULL;
    if (flag->has_arg == no_argument)
        FAIL(EXIT_USAGE, "'%s' takes no value; if '%s' is the program, put `--` before it", word,
             next);
    return argv[optind++];
}

/* A `--` after the first plain word is either the program's own argument, or ours, with that word
 * astray. */
static void refuse_stray_word(const struct option *table, char **words)
{
    char **dashes = words;
    while (*dashes && !is_dashes(*dashes))
        dashes++;
    if (!*dashes)
        return;
    bool found = inspect_find(*words);
    bool other_found = dashes[1] && inspect_find(dashes[1]);
    if (strchr(*words, '/') && (found || !other_found))
        return;
    if (!found)
        FAIL(EXIT_USAGE, "'%s', before `--`, is not an option, a value of one, or a program",
             *words);
    if (is_on_or_off(*words) || (other_found && is_ours(table, words[1])))
        FAIL(EXIT_USAGE,
             "'%s', before `--`, could be a stray word or the program: remove it, or put `--` "
             "before it",
             *words);
}

static _Noreturn void refuse_flag(const char *command, const char *word, int found)
{
    const char *why = optopt >= SET ? "takes no value" : "is not an option";
    FAIL(EXIT_USAGE, "'%s' %s; see `asyncfill %s --help`", word,
         found == ':' ? "needs a value" : why, command);
}

static char **parse(const struct syntax *syntax, void *state, int argc, char **argv,
                    bool needs_program)
{
    struct option table[2 * OPTION_COUNT + OWN_FLAGS_MAX + 2] = {0};
    fill_table(table, syntax->flags);
    opterr = 0;
    const char *word = argv[optind];
    for (int found, index = 0; (found = getopt_long(argc, argv, "+:h", table, &index)) != -1;
         word = argv[optind]) {
        if (found == 'h') {
            print_help(syntax);
            exit(text_finish(EXIT_SUCCESS));
        }
        if (found < SET)
            refuse_flag(argv[0], word, found);
        const char *value = take_value(table, &table[index], word, argv, needs_program);
        if (found >= OWN)
            syntax->take(state, (size_t)(found - OWN), value);
        else if (found >= CLEAR)
            set_option((enum option_id)(found - CLEAR), "0");
        else
            set_option((enum option_id)(found - SET), value ? value : "1");
    }
    if (!is_dashes(word))
        refuse_stray_word(table, argv + optind);
    if (needs_program && !argv[optind])
        FAIL(EXIT_USAGE, "%s needs a program, as in `asyncfill %s -- ./app`", argv[0], argv[0]);
    options_load(environ);
    return argv + optind;
}

char **flags_parse(const struct syntax *syntax, void *state, int argc, char **argv)
{
    return parse(syntax, state, argc, argv, false);
}

char **flags_parse_program(const struct syntax *syntax, void *state, int argc, char **argv)
{
    return parse(syntax, state, argc, argv, true);
}

unsigned flags_number(const char *flag, const char *text, unsigned least, unsigned most)
{
    char *end = NULL;
    unsigned long number = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number < least || number > most)
        FAIL(EXIT_USAGE, "--%s takes %u to %u, not '%s'", flag, least, most, text);
    return (unsigned)number;
}
