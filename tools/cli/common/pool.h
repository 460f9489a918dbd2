/* Memory that lives until the end of a subcommand. Running out of it ends the command. */
#ifndef ASYNCFILL_CLI_POOL_H
#define ASYNCFILL_CLI_POOL_H

#include <stdarg.h>
#include <stddef.h>

void *pool_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *pool_copy(const void *data, size_t size) __attribute__((returns_nonnull));
char *pool_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *pool_vformat(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* Valid UTF-8 with nothing in it that could drive a terminal or reorder a line. */
char *pool_printable(const char *text) __attribute__((returns_nonnull));

/* Has pool_release call release(object). */
void pool_defer(void (*release)(void *), void *object);
void pool_release(void);

/* pool_release_to releases only what came after its mark. */
const void *pool_mark(void);
void pool_release_to(const void *mark);

#define LIST(type)    \
    struct {          \
        type *items;  \
        size_t count; \
    }

/* Makes room for one more item in an array that only this function has grown. */
void *pool_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* A new, zeroed item at the end of a LIST. Earlier items may move. */
#define LIST_ADD(list)                                                                        \
    ((list).items = pool_grow((list).items, (list).count, sizeof(__typeof__(*(list).items))), \
     &(list).items[(list).count++])

void pool_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define LIST_SORT(list, compare) \
    pool_sort((list).items, (list).count, sizeof(__typeof__(*(list).items)), compare)

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
