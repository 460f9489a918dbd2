// Error handling for the workers that use the CUDA runtime.
#pragma once

#include "serve.h"

#include <cuda_runtime.h>

// Success is 0 in every one of NVIDIA's libraries.
#define CHECK(call)                                                                     \
    do {                                                                                \
        if (int status = static_cast<int>(call))                                        \
            errx(EXIT_FAILURE, "%s:%d: %s gave %d", __FILE__, __LINE__, #call, status); \
    } while (0)

// The element of `choices` that has this name.
template <typename Choices> const auto &find_named(const Choices &choices, const char *name)
{
    for (const auto &choice : choices)
        if (strcmp(choice.name, name) == 0)
            return choice;
    errx(EXIT_FAILURE, "nothing is called '%s'", name);
}
