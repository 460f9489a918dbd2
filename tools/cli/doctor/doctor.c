/* asyncfill doctor: checks each thing that a preloaded run depends on. */
#include "base/driver.h"
#include "common/library_flags.h"
#include "common/path.h"
#include "run/inspect.h"
#include "run/preload.h"
#include "run/process.h"
#include "run/scratch.h"
#include "subcommands.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SELF_TEST_SECONDS = 60
};

static bool say(bool good, const char *topic, const char *finding)
{
    text_print("%-8s %-10s %s", good ? "ok" : "PROBLEM", topic, finding);
    return good;
}

static void say_more(const char *detail)
{
    text_print("%-19s %s", "", detail);
}

static const char *error_name(CUresult error)
{
    const char *name = NULL;
    driver.error_name(error, &name);
    return name ? name : pool_format("error %d", error);
}

static bool check_driver(void)
{
    void *library = dlopen(DRIVER_SONAME, RTLD_NOW);
    if (!library) {
        say(false, "driver", dlerror());
        say_more("Install NVIDIA's driver; in a container, pass the GPU in (--gpus all, --nv).");
        return false;
    }
    const char *missing = driver_bind(library, dlsym);
    if (missing) {
        say(false, "driver",
            pool_format("too old (it has no %s): programs run unchanged", missing));
        say_more("Install one for " DRIVER_OLDEST " or later.");
        return false;
    }
    int version = 0;
    driver.version(&version);
    Dl_info file = {.dli_fname = DRIVER_SONAME};
    dladdr((void *)driver.version, &file);
    say(true, "driver",
        pool_format("for CUDA %d.%d, %s", version / 1000, version % 1000 / 10, file.dli_fname));
    if (!driver.function_parameter)
        say_more("Before CUDA 12.4 it cannot describe kernels' arguments, so overlap and force "
                 "keep barriers.");
    return true;
}

static void describe_device(int index)
{
    CUdevice device = 0;
    char name[256] = "";
    int major = 0;
    int minor = 0;
    size_t bytes = 0;
    driver.device_get(&device, index);
    driver.device_name(name, sizeof name, device);
    driver.device_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    driver.device_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    driver.device_memory(&bytes, device);
    say(true, pool_format("GPU %d", index),
        pool_format("%s, compute capability %d.%d, %zu MiB", name, major, minor, bytes >> 20));
}

static bool check_devices(void)
{
    int count = 0;
    CUresult result = driver.init(0);
    if (result == CUDA_SUCCESS)
        result = driver.device_count(&count);
    for (int i = 0; i < count; i++)
        describe_device(i);
    if (count > 0)
        return true;
    say(false, "GPU", pool_format("none can be used: %s", error_name(result)));
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible)
        say_more(pool_format("CUDA_VISIBLE_DEVICES is '%s'.", visible));
    return false;
}

static void prepare_self_test(const void *engine)
{
    process_redirect(STDERR_FILENO, scratch_path("self-test"));
    preload_enable();
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        unsetenv(library_variable(id));
    setenv(library_variable(OPTION_ENGINE), engine, 1);
}

/* The library's exit summary is the proof that the calls went through it. */
static bool check_self_test(const char *engine)
{
    char *argv[] = {(char *)preload_command_path(), "self-test", NULL};
    const char *log = scratch_path("self-test");
    struct process_result result =
        process_run(&(struct process_options){argv, prepare_self_test, engine, SELF_TEST_SECONDS});
    if (result.interruption)
        process_die_by(result.interruption);
    char output[4096] = "";
    FILE *file = fopen(log, "re");
    if (file) {
        output[fread(output, 1, sizeof output - 1, file)] = '\0';
        fclose(file);
    }
    bool hooked = strstr(output, "memsets");
    const char *finding = hooked ? "results are right" : "the calls did not reach the library";
    if (result.status != 0)
        finding = process_describe(&result);
    bool good = say(result.status == 0 && hooked, "self-test",
                    pool_format("engine %s: %s", engine, finding));
    for (char *rest = output, *line; (line = strtok_r(rest, "\n", &rest));)
        say_more(line);
    return good;
}

static void print_settings(void)
{
    say(true, "settings", "(* marks those that you set)");
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        say_more(pool_format("%s=%s%s", library_variable(id), option_values[id].text,
                             option_values[id].given ? " *" : ""));
    static const char *const related[] = {"CUDA_LAUNCH_BLOCKING", "LD_PRELOAD"};
    for (size_t i = 0; i < sizeof related / sizeof *related; i++)
        if (getenv(related[i]))
            say_more(pool_format("%s=%s *", related[i], getenv(related[i])));
}

static bool check_program(const char *program)
{
    const char *path = path_find_program(program);
    if (!path)
        return say(false, "program", pool_format("%s is not found, or not executable", program));
    const char *obstacle = inspect_obstacle(path);
    return say(!obstacle, "program",
               pool_format("%s %s", path, obstacle ? obstacle : "can take the preload"));
}

int doctor_command(int argc, char **argv)
{
    struct syntax syntax = {
        "doctor [options] [PROGRAM]\n"
        "Checks the driver, the GPU and the library, shows the settings in force, and says if the\n"
        "program cannot take a preload. The program is not run. Exits with 1 on a problem.",
        OPERANDS_OPTIONAL_PROGRAM,
        {library_flags()}};
    char **program = flags_parse(&syntax, argc, argv).items;
    options_load(environ);
    say(true, "library", pool_format("%s, version " COMMAND_VERSION, preload_library()));
    bool good =
        check_driver() && check_devices() && check_self_test("auto") && check_self_test("kernel");
    print_settings();
    if (*program)
        good &= check_program(*program);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
