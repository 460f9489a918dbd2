// Plain CUDA runtime loops that allocate as they go, or copy on the host. See loops/serve.cu.
#include "allocations.cuh"

int main()
{
    serve_loops({algorithm_loops(), host_loops(), solver_loops(), temporary_loops()});
}
