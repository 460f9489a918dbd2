"""Array arithmetic, a reduction read by the host and a second stream, with and without the pool."""

from __future__ import annotations

from typing import Any

import cupy
import numpy as np
from turns import serve_turns

SIZE = 4096
STEPS = 40
random = np.random.default_rng(1)


def pooled() -> list[Any]:
    state = cupy.zeros(SIZE, dtype=np.float32)
    side = cupy.cuda.Stream(non_blocking=True)
    results = []
    for _ in range(STEPS):
        source = cupy.asarray(random.random(SIZE, dtype=np.float32))
        state = cupy.roll(state, 1) * 0.5 + source
        results.append(state.max().get())
        with side:
            results.append((state * source).get())
    return results


def unpooled() -> list[Any]:
    with cupy.cuda.using_allocator(None):
        return pooled()


if __name__ == "__main__":
    serve_turns(cupy.__version__, STEPS, pooled=pooled, unpooled=unpooled)
