#include "common/flags.h"

#include "base/options.h"
#include "common/path.h"
#include "subcommands.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What getopt_long returns. */
enum {
    FOUND_OPERAND = 1,
    FOUND_FLAG = 0x100 /* plus its index */
};

struct binding {
    const struct flag_set *set;
    const struct flag *flag;
    const char *implied; /* the value if none is given */
};

struct parser {
    enum operands operands;
    int argc;
    char **argv;
    LIST(struct option) options;
    LIST(struct binding) bindings; /* one for each option */
    const struct flag *last;       /* the latest that was read */
};

static bool value_is(const struct flag *flag, const char *name)
{
    return flag->value && strcmp(flag->value, name) == 0;
}

static void print_help(const struct syntax *syntax)
{
    printf("usage: asyncfill %s\n\n", syntax->usage);
    for (const struct flag_set *set = syntax->sets; set->flags; set++) {
        if (set->heading)
            printf("%s%s\n", set == syntax->sets ? "" : "\n", set->heading);
        for (const struct flag *flag = set->flags; flag->name; flag++) {
            printf("  --%s%s%s", flag->name, flag->value ? " " : "",
                   flag->value ? flag->value : "");
            if (value_is(flag, FLAG_SWITCH))
                printf(", --no-%s", flag->name);
            printf("\n      %s\n", flag->help);
        }
    }
}

static void add_option(struct parser *parser, const char *name, int has_arg, struct binding binding)
{
    int found = FOUND_FLAG + (int)parser->bindings.count;
    *LIST_ADD(parser->options) = (struct option){name, has_arg, NULL, found};
    *LIST_ADD(parser->bindings) = binding;
}

static void add_set(struct parser *parser, const struct flag_set *set)
{
    for (const struct flag *flag = set->flags; flag->name; flag++) {
        int has_arg = flag->value ? required_argument : no_argument;
        if (value_is(flag, FLAG_SWITCH)) {
            has_arg = optional_argument;
            add_option(parser, pool_format("no-%s", flag->name), no_argument,
                       (struct binding){set, flag, "0"});
        }
        add_option(parser, flag->name, has_arg, (struct binding){set, flag, "1"});
    }
}

/* "" past the end. */
static const char *word_at(const struct parser *parser, int index)
{
    return index < parser->argc ? parser->argv[index] : "";
}

static bool is_dashes(const char *word)
{
    return strcmp(word, "--") == 0;
}

static bool is_flag(const struct parser *parser, const char *word)
{
    size_t length = strcspn(word, "=");
    for (const struct option *known = parser->options.items; known->name; known++)
        if (strlen(known->name) + 2 == length && strncmp(word, "--", 2) == 0 &&
            strncmp(word + 2, known->name, length - 2) == 0)
            return true;
    return false;
}

static bool is_on_or_off(const char *word)
{
    uint64_t number = 0;
    return option_parse_switch(word, &number);
}

/* Whether the on or off that follows a flag is rather an operand: `diff --no-times off on` may name
 * two folders, and `true` is a program too, which as the last word has no other to leave that to.
 */
static bool next_is_operand(const struct parser *parser, int has_arg)
{
    const char *next = word_at(parser, optind);
    if (parser->operands == OPERANDS_FILES)
        return access(next, F_OK) == 0;
    return (parser->operands == OPERANDS_PROGRAM || has_arg == no_argument) &&
           optind + 1 == parser->argc && path_find_program(next);
}

/* For the flag that getopt_long has just read from `word`. Returns NULL, or what is wrong. */
static const char *read_flag(struct parser *parser, const char *word, int index)
{
    const struct binding *binding = &parser->bindings.items[index];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): getopt_long found it, so it was added
    const struct flag_set *set = binding->set;
    int has_arg = parser->options.items[index].has_arg;
    const char *value = optarg ? optarg : binding->implied;
    const char *next = word_at(parser, optind);
    if (optarg && !strchr(word, '=') && (is_dashes(optarg) || is_flag(parser, optarg)))
        return pool_format("'%s' needs a value, but '%s' follows it", word, optarg);
    if (!optarg && is_on_or_off(next) && !next_is_operand(parser, has_arg)) {
        if (has_arg == no_argument)
            return pool_format("'%s' takes no value; if '%s' is not one, put `--` before it", word,
                               next);
        value = parser->argv[optind++];
    }
    parser->last = binding->flag;
    const char *takes = set->take(set->state, (size_t)(binding->flag - set->flags), value);
    return takes ? pool_format("--%s takes %s, not '%s'", binding->flag->name, takes, value) : NULL;
}

static const char *refuse_flag(const struct parser *parser, const char *word, int found)
{
    const char *why = optopt >= FOUND_FLAG ? "takes no value" : "is not an option";
    return pool_format("'%s' %s; see `asyncfill %s --help`", word,
                       found == ':' ? "needs a value" : why, parser->argv[0]);
}

/* A `--` after the first plain word is the program's own, as in `srun -- ./app`, unless that word
 * is no program, or reads as the value of the flag before it. */
static const char *check_program(const struct parser *parser)
{
    const char *word = word_at(parser, optind);
    int dashes = optind;
    while (dashes < parser->argc && !is_dashes(parser->argv[dashes]))
        dashes++;
    if (dashes == parser->argc)
        return NULL;
    bool other_found = path_find_program(word_at(parser, dashes + 1));
    if (!path_find_program(word) && (other_found || !strchr(word, '/')))
        return pool_format("'%s', before `--`, is not an option, a value of one, or a program",
                           word);
    const struct flag *last = parser->last;
    if (last && is_on_or_off(word))
        return pool_format("'%s', before `--`, could be a stray value or the program: remove it, "
                           "or put `--` before it",
                           word);
    /* A path with an unquoted space, or a glob, leaves such a word. */
    if (last && other_found && dashes == optind + 1 && !strchr(word, '/') &&
        (value_is(last, "PATH") || value_is(last, "FILE") || value_is(last, "DIR")))
        log_line("'%s' is taken as the program, not as part of --%s; put `--` before it to say so",
                 word, last->name);
    return NULL;
}

struct command_line flags_read(const struct syntax *syntax, int argc, char **argv)
{
    struct parser parser = {.operands = syntax->operands, .argc = argc, .argv = argv};
    for (const struct flag_set *set = syntax->sets; set->flags; set++)
        add_set(&parser, set);
    *LIST_ADD(parser.options) = (struct option){"help", no_argument, NULL, 'h'};
    *LIST_ADD(parser.options) = (struct option){0};

    struct command_line line = {0};
    bool mixed = syntax->operands == OPERANDS_FILES;
    const char *word = word_at(&parser, 1);
    optind = 0; /* makes glibc start afresh */
    for (int found;
         (found = getopt_long(argc, argv, mixed ? "-:h" : "+:h", parser.options.items, NULL)) != -1;
         word = word_at(&parser, optind)) {
        if (found == FOUND_OPERAND)
            *LIST_ADD(line.operands) = optarg;
        else if (found == 'h')
            line.help = true;
        else
            line.problem = found < FOUND_FLAG ? refuse_flag(&parser, word, found)
                                              : read_flag(&parser, word, found - FOUND_FLAG);
        if (line.help || line.problem)
            return line;
    }
    if (!mixed && !is_dashes(word))
        line.problem = check_program(&parser);
    if (syntax->operands == OPERANDS_PROGRAM && optind == argc)
        line.problem =
            pool_format("%s needs a program, as in `asyncfill %s -- ./app`", *argv, *argv);
    while (optind < argc)
        *LIST_ADD(line.operands) = argv[optind++];
    *LIST_ADD(line.operands) = NULL;
    line.operands.count--;
    return line;
}

struct words flags_parse(const struct syntax *syntax, int argc, char **argv)
{
    struct command_line line = flags_read(syntax, argc, argv);
    if (line.problem)
        FAIL(EXIT_USAGE, "%s", pool_printable(line.problem));
    if (line.help) {
        print_help(syntax);
        exit(text_finish(EXIT_SUCCESS));
    }
    return line.operands;
}

const char *flags_number(const char *text, unsigned least, unsigned most, unsigned *number)
{
    char *end = NULL;
    unsigned long read = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || read < least || read > most)
        return pool_format("%u to %u", least, most);
    *number = (unsigned)read;
    return NULL;
}
