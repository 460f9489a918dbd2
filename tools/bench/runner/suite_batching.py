"""Loops of short calls with and without batching, beside graphs that were captured by hand."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from plan import Group, Row, Table, Target, Trial, speed, value
from settings import BARE, BATCHING, UNBATCHED
from suite_frameworks import check_summary

# A little more than the library takes to start its first trial, and then to settle.
LAUNCHES_TO_START, CALLS_TO_SETTLE = 1200, 4800
FLOOR = 0.98
MUST_BATCH = {BATCHING: r"asyncfill: batched (?!0\b)"}


class Loop(NamedTuple):
    name: str
    iterations: int  # in a turn
    launches: int  # in an iteration
    calls: int  # in an iteration, with the launches
    least: float  # its target against bare
    label: str
    must_batch: bool = False


NATIVE = (
    Loop("memset", 3000, 1, 2, 2.5, "4-byte memset + empty kernel", True),
    Loop("upload", 3000, 1, 2, 3, "4-byte upload + empty kernel", True),
    Loop("flag", 600, 1, 3, 1.3, "write a flag, empty kernel, read it back"),
    Loop("swapped", 3000, 2, 2, 2.5, "two short kernels in turn, with swapped arguments", True),
    Loop("sweep", 6000, 1, 1, 2, "a sweep in which every launch has another grid", True),
    Loop("jagged-upload", 40, 1, 201, 5, "200 uploads to adjacent addresses + 50 us kernel", True),
    Loop("jagged-numbered", 40, 1, 201, 5, "the same, each row filled with its number", True),
    Loop("stream", 3000, 1, 2, FLOOR, "memset + empty kernel in a non-blocking stream", True),
    Loop("snapshots", 3000, 1, 2, FLOOR, "the same, while a thread fetches snapshots", True),
    Loop("long-kernels", 100, 1, 1, FLOOR, "100 us kernels"),
    Loop("one-launch", 1200, 1, 2, FLOOR, "one launch and a synchronise"),
    Loop("three-launches", 600, 3, 4, FLOOR, "three launches and a synchronise"),
    Loop("host-work", 50, 41, 42, FLOOR, "40 launches, 200 us kernel and host work, synchronise"),
)
TORCH = Loop("torch", 400, 5, 5, FLOOR, "five small PyTorch operations")


def row(loop: Loop) -> Row:
    request = f"{loop.name} legacy {loop.iterations}"
    settling = LAUNCHES_TO_START // loop.launches + CALLS_TO_SETTLE // loop.calls
    bare, unbatched = Trial(BARE, request), Trial(UNBATCHED, request)
    ours = Trial(BATCHING, f"{request} {settling}")
    twin = Trial(BARE, f"{loop.name} twin {loop.iterations}")
    times = map(value, (bare, unbatched, ours, twin))
    speeds = [speed(trial, bare) for trial in (unbatched, ours, twin)]
    cells = [*times, *speeds, speed(ours, twin)]
    targets = [Target("against bare", speed(ours, bare), loop.least)]
    label = f"{loop.label} (`{loop.name}`)"
    return Row(f"batching:{loop.name}", [label, *cells], targets, all_cores=True)


def group(command: list[str], loop: Loop) -> Group:
    """Each loop has its own processes, since the library goes by what gained before."""
    summaries = MUST_BATCH if loop.must_batch else {}
    return Group(command, [row(loop)], 3, turns=5, check_log=check_summary, summaries=summaries)


def tables(workers: Path) -> list[Table]:
    groups = [group([f"{workers}/bench_batching"], loop) for loop in NATIVE]
    torch = group([sys.executable, "-B", f"{workers}/small_torch.py"], TORCH)
    groups.append(replace(torch, seconds=10, needs=["torch"]))
    times = ("Bare", "Unbatched", "Batched", "Twin")
    speeds = ("Speed unbatched", "Speed batched", "Speed of the twin", "Batched against the twin")
    caption = "Microseconds an iteration, and speed against bare. The preload is in `safe`."
    return [Table("batching", "batching", caption, ("Loop", *times, *speeds), groups)]
