"""A framework's upload of 256 MiB. Request: up pageable|pinned. Reply: microseconds."""

from __future__ import annotations

import time
from functools import cache
from typing import Any, Callable

import numpy as np
from serve import Reply, serve

WORDS = 32 << 20
WARM_UPS = 2  # the library makes its staging only once enough large copies have gone by


def random_words() -> Any:
    return np.random.default_rng(1).integers(1 << 62, size=WORDS, dtype=np.int64)


def serve_uploads(
    pageable: Any, pin: Callable[[Any], Any], indices: Any, upload: Callable[[Any, Any], None]
) -> None:
    """`indices` counts up to WORDS on the device. upload(target, source) waits for the end."""
    weights, target = indices * 2 + 1, indices * 0
    pinned = cache(lambda: pin(pageable))  # on request, so that the preloaded process has none

    def answer(_row: str, memory: str) -> Reply:
        source = pinned() if memory == "pinned" else pageable
        target[...] = 0
        int(target[0])  # waits for the zeroes
        start = time.perf_counter()
        upload(target, source)
        seconds = time.perf_counter() - start
        return int((target * weights).sum()), seconds * 1e6

    for _ in range(WARM_UPS):
        answer("up", "pageable")
    serve(answer)
