// Built as C++11 by the host compiler, with no CUDA header in reach.
#include <asyncfill/asyncfill.hpp>
#include <asyncfill/preload.h>

extern "C" void device_wait();

#define EXPECT(condition) \
    if (!(condition))     \
    return __LINE__

namespace
{

struct Particle {
    float position[3];
    double mass;
};

} // namespace

extern "C" int check_cxx(void *managed)
{
    auto *floats = static_cast<float *>(managed);
    EXPECT(asyncfill::fill(floats, 1000, 1, nullptr) == 0);
    EXPECT(asyncfill::fill_2d(floats, 10 * sizeof(float), 3, 2, 2.0) == 0);
    EXPECT(asyncfill::fill_3d(floats + 100, 10 * sizeof(float), 100 * sizeof(float), 1, 2, 3, 3) ==
           0);
    device_wait();
    EXPECT(floats[12] == 2 && floats[13] == 1 && floats[20] == 1);
    EXPECT(floats[310] == 3 && floats[311] == 1 && floats[320] == 1 && floats[400] == 1);

    auto *particles = static_cast<Particle *>(managed);
    EXPECT(asyncfill::fill(particles, 100, {{1, 2, 3}, 4}) == 0);
    device_wait();
    EXPECT(particles[99].position[2] == 3 && particles[99].mass == 4);

    auto *done = static_cast<bool *>(managed);
    EXPECT(
        asyncfill::fill_batch({asyncfill::item(done, 1, true), asyncfill::item(floats + 1, 2, -1),
                               asyncfill::item(&particles[1].mass, 1, 0.5)}) == 0);
    device_wait();
    EXPECT(*done && floats[2] == -1 && particles[1].mass == 0.5);
    EXPECT(asyncfill::fill<int>(nullptr, 1, 0) != 0);
    return 0;
}
