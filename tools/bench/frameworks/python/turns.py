"""Runs a framework's turn for each request. Reply: microseconds a step, and the version."""

from __future__ import annotations

import hashlib
import time
from typing import Any, Callable

from serve import Reply, serve

# A turn returns NumPy arrays. It ends in a read-back, so its time holds all of its GPU work.
Turn = Callable[[], "list[Any]"]


def serve_turns(version: str, steps: int, **turns: Turn) -> None:
    def answer(row: str, _variant: str) -> Reply:
        start = time.perf_counter()
        arrays = turns[row]()
        seconds = time.perf_counter() - start
        digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays))
        return digest.hexdigest()[:16], seconds * 1e6 / steps, version

    for warm_up in turns.values():
        warm_up()
    serve(answer)
