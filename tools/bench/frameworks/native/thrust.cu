// Algorithms that allocate and free their own temporaries. In integers, since a floating-point scan
// does not repeat bit for bit.
#include "turns.cuh"

#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

constexpr int n = 8192, steps = 20;

int main()
{
    return serve(steps, [] {
        Results results;
        for (int step = 0; step < steps; step++) {
            std::vector<int> host;
            for (float value : fresh_values(n))
                host.push_back(static_cast<int>(value * 1000));
            thrust::device_vector<int> keys(host.begin(), host.end());
            thrust::sort(keys.begin(), keys.end());
            results.push_back(thrust::reduce(keys.begin(), keys.begin() + n / 2));
            thrust::inclusive_scan(keys.begin(), keys.end(), keys.begin());
            results.push_back(static_cast<int>(keys[n - 1 - step]));
        }
        return results;
    });
}
