// Graphs captured by hand.
#pragma once

#include "check.h"

// What submit(stream) puts in that stream, ready to be launched in any other.
class Graph
{
  public:
    template <typename Submit> explicit Graph(Submit submit)
    {
        cudaStream_t stream;
        cudaGraph_t graph;
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        // Relaxed, so that other threads may go on with any call.
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
        submit(stream);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
        // Or the first launch would do it, on the clock.
        CHECK(cudaGraphUpload(executable, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaGraphDestroy(graph));
        CHECK(cudaStreamDestroy(stream));
    }
    Graph(const Graph &) = delete;
    ~Graph()
    {
        CHECK(cudaGraphExecDestroy(executable));
    }
    void launch(cudaStream_t stream = nullptr) const
    {
        CHECK(cudaGraphLaunch(executable, stream));
    }

  private:
    cudaGraphExec_t executable;
};
