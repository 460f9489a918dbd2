"""A stencil with a fresh array, a flag and a read-back at every step."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import __version__, cuda
from turns import serve_turns

SIZE = 4096
THREADS = 256
STEPS = 20
random = np.random.default_rng(1)

# numba-cuda 0.30 compiles nothing without this alias, which NumPy 2.5 dropped.
vars(np).setdefault("row_stack", np.vstack)


def smooth(new: Any, old: Any, risen: Any) -> None:
    i = cuda.grid(1)
    new[i] = (old[(i + 1) % SIZE] + old[(i + SIZE - 1) % SIZE]) / 2
    if new[i] > old[i]:
        cuda.atomic.add(risen, 0, 1)


kernel = cuda.jit(smooth)


def stencil() -> list[Any]:
    old = cuda.to_device(random.random(SIZE, dtype=np.float32))
    results = []
    for _ in range(STEPS):
        new = cuda.device_array_like(old)
        risen = cuda.to_device(np.zeros(1, dtype=np.int32))
        kernel[SIZE // THREADS, THREADS](new, old, risen)
        results.append(risen.copy_to_host())
        old = new
    return [*results, old.copy_to_host()]


if __name__ == "__main__":
    serve_turns(__version__, STEPS, stencil=stencil)
