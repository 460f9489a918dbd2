"""Runs bench_lone_copy for each request. It inherits this process's preload, if there is one.

Request: process pageable|pinned. Reply: microseconds from its start to its exit.
"""

from __future__ import annotations

import subprocess
import time
from pathlib import Path

from serve import Reply, serve


def answer(_row: str, memory: str) -> Reply:
    program = str(Path(__file__).with_name("bench_lone_copy"))
    start = time.perf_counter()
    checksum = subprocess.check_output([program, memory], text=True)
    return checksum.strip(), (time.perf_counter() - start) * 1e6


if __name__ == "__main__":
    serve(answer)
