// 64 flags. Request: batch asyncfill|memset APART, which is 1 for an allocation each.
#include "fills.h"

#include <asyncfill/asyncfill.hpp>

#include <vector>

namespace
{

constexpr size_t FLAGS = 64;
constexpr size_t SPACING = 256;
constexpr unsigned SET = 0x01010101;

using Flags = std::vector<unsigned *>;

Flags place_flags(bool apart)
{
    Flags flags(FLAGS);
    for (size_t i = 0; i < FLAGS; i++) {
        flags[i] = reinterpret_cast<unsigned *>(arena + GUARD + i * SPACING);
        if (apart)
            CHECK(cudaMalloc(&flags[i], sizeof SET));
    }
    return flags;
}

Call batch_of(const Flags &flags)
{
    std::vector<asyncfill_item> items;
    for (unsigned *flag : flags)
        items.push_back(asyncfill::item(flag, 1, SET));
    return [items] { check_fill(asyncfill_fill_batch(items.data(), items.size(), stream)); };
}

Call memsets_of(const Flags &flags)
{
    return [flags] {
        for (unsigned *flag : flags)
            CHECK(cudaMemsetAsync(flag, 1, sizeof *flag, stream));
    };
}

void verify_each(const Flags &flags, const Call &call)
{
    for (unsigned *flag : flags)
        CHECK(cudaMemset(flag, 0, sizeof *flag));
    call();
    for (unsigned *flag : flags) {
        unsigned seen = 0;
        CHECK(cudaMemcpy(&seen, flag, sizeof seen, cudaMemcpyDeviceToHost));
        if (seen != SET)
            errx(EXIT_FAILURE, "wrong result in a batch");
    }
}

} // namespace

Work batch_work(const request &asked)
{
    const bool apart = asked.numbers[0];
    const Flags flags = place_flags(apart);
    Call call = strcmp(asked.variant, "memset") == 0 ? memsets_of(flags) : batch_of(flags);
    check_fill(asyncfill_fill_prepare(stream));
    if (apart)
        verify_each(flags, call);
    else
        verify({GUARD, sizeof SET, FLAGS, 1, SPACING, 0}, &SET, sizeof SET, call);
    return {call, FLAGS * sizeof SET};
}
