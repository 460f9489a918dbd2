/* A record, through every format and diff. record.seed has no checksums to stop a mutation, no
 * unused room, and names no real binary: reading libc's debug file would take nearly all the time.
 */
#include "report/commands.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *const formats[] = {"text", "json", "html", "trace"};
    int file = memfd_create("record", 0);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        report_command(5, (char *[]){"report", "--output=/dev/null", "--format", formats[i], path});
    diff_command(5, (char *[]){"diff", "--output=/dev/null", "--error-exitcode=9", path, path});
    close(file);
    return 0;
}
