// Plain CUDA runtime loops, which know nothing of the library.
#include "loops.cuh"

int main()
{
    serve_loops({one_stream_loops(), many_stream_loops()});
}
