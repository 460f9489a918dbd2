"""A worker's side of the protocol that runner/worker.py describes, for Python."""

from __future__ import annotations

import os
import sys
from typing import Callable

Reply = tuple[object, ...]  # a digest, then the figures


def serve(answer: Callable[..., Reply]) -> None:
    """Calls answer(row, variant, *numbers) for each request."""
    print("@ ready", flush=True)
    for request in sys.stdin:
        row, variant, *numbers = request.split()
        print("@", *answer(row, variant, *map(int, numbers)), flush=True)


def unpin() -> None:
    """Returns to the runner's cores, for the sake of children, whose threads would share one."""
    os.sched_setaffinity(0, os.sched_getaffinity(os.getppid()))
