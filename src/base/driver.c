#include "base/driver.h"

#include "base/hot.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum need {
    OPTIONAL,
    REQUIRED
};

HOT_DATA struct driver driver;

static const struct {
    const char *symbol;
    size_t offset;
    enum need need;
} functions[] = {
#define FUNCTION(member, symbol, need, ...) {#symbol, offsetof(struct driver, member), need},
#include "base/driver.def"
#undef FUNCTION
};

const char *driver_bind(void *library, void *(*lookup)(void *, const char *))
{
    const char *missing = NULL;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void *address = lookup(library, functions[i].symbol);
        memcpy((char *)&driver + functions[i].offset, &address, sizeof address);
        if (!address && functions[i].need == REQUIRED)
            missing = functions[i].symbol;
    }
    return missing;
}
