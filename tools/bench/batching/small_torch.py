"""Small PyTorch operations, and a twin that replays them as a graph. Requests are as in
loops/serve.cu. They are on integers, so that no wrong step is rounded away."""

from __future__ import annotations

import time
from functools import cache
from typing import Any

import torch
from serve import Reply, serve

PERIOD = 20  # iterations in the twin's graph


class Loop:
    def __init__(self) -> None:
        self.first = torch.arange(1024, dtype=torch.int64, device="cuda")
        self.x, self.y = self.first.clone(), self.first.clone()

    def step(self) -> None:
        self.x.mul_(31).add_(self.y)
        self.y.bitwise_xor_(self.x >> 7).add_(1)

    def capture(self) -> Any:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(PERIOD):
                self.step()
        return graph

    def run(self, graph: Any, iterations: int) -> Reply:
        replays, steps = divmod(iterations, PERIOD) if graph is not None else (0, iterations)
        self.x.copy_(self.first)
        self.y.copy_(self.first)
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(replays):
            graph.replay()
        for _ in range(steps):
            self.step()
        digest = int((self.x + self.y).sum())
        return digest, (time.perf_counter() - start) * 1e6 / iterations


def main() -> None:
    torch.set_num_threads(1)  # idle ones would spin in another process's turn
    loop = Loop()
    loop.run(None, 1)
    captured = cache(loop.capture)  # on request, so that the preloaded processes have none
    settle = cache(lambda iterations: loop.run(None, iterations))

    def answer(_row: str, variant: str, iterations: int, settling: int = 0) -> Reply:
        graph = captured() if variant == "twin" else None
        if settling:
            settle(settling)
        loop.run(graph, iterations // 16 + 1)
        return loop.run(graph, iterations)

    serve(answer)


if __name__ == "__main__":
    main()
