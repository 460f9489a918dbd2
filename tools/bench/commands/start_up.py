"""Starts a program for each request. It inherits this process's preload, if there is one.

Request: plain|context. Reply: milliseconds in all; with a context, also the milliseconds after it
exists, and resident MiB.
"""

from __future__ import annotations

import subprocess
import time
from pathlib import Path

from serve import Reply, serve, unpin


def answer(row: str, _variant: str) -> Reply:
    if row == "plain":
        start = time.monotonic()
        subprocess.run(["true"], check=True)
        return 0, (time.monotonic() - start) * 1e3
    unpin()
    start = time.monotonic()
    output = subprocess.check_output([Path(__file__).with_name("bench_first_result")])
    context_us, finished_us, resident = map(float, output.split())
    return 0, finished_us / 1e3 - start * 1e3, (finished_us - context_us) / 1e3, resident


if __name__ == "__main__":
    serve(answer)
