/* Runs the test programs under the library, and the command on their records. Each test has a
 * folder of its own as its working directory. Lists end with NULL. */
#ifndef TESTS_REPORT_RECORDS_H
#define TESTS_REPORT_RECORDS_H

#include "common/pool.h"
#include "harness/suite.h"

#include <jansson.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

Suite *report_suite(const char *name, TCase **tests);

/* A file among the test programs. */
const char *program(const char *name);

/* Runs a command on the simulated driver, observing, with its record in run.rec, unless `env` says
 * otherwise. Returns its status. */
int record(const char *const argv[], const char *const env[]);

struct child command(const char *const arguments[]);

/* The JSON that the command prints, which must succeed. */
json_t *command_json(const char *const arguments[]);

/* The number of the line that ends with the comment "@tag". */
int line_of(const char *source, const char *tag);

/* The site on that line of legacy.c, or NULL. */
json_t *site_tagged(json_t *report, const char *tag);
json_t *site_on_line(json_t *report, int line);
json_t *finding_of(json_t *site, const char *kind);

const char *text_at(json_t *object, const char *key);
json_int_t count_at(json_t *object, const char *key);
json_t *item_at(json_t *object, const char *key, size_t index);

char *read_file(const char *path, size_t *size);
void write_file(const char *path, const void *data, size_t size);
void write_text(const char *path, const char *text);
void copy_file(const char *from, const char *to);

#endif
