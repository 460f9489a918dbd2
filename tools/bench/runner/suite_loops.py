"""Plain runtime loops, the library's start-up, and the ways to reset a flag."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

from plan import Cell, Group, Row, Table, Trial, added, speed, value
from settings import (
    BARE,
    BATCHING,
    CONTROL,
    FORCE,
    OBSERVE,
    OFF,
    OVERLAP,
    RECORDING,
    SAFE,
    SKIP_SYNCS,
    TWIN,
    Setting,
)

# Name, iterations in a turn, label. Turns are short, so that the host drifts little within one.
NOTHING_TO_GAIN = (
    ("launches", 500, "launches only"),
    ("memset", 400, "memset + empty kernel"),
    ("stream-event", 100, "make, use and destroy a stream and an event"),
)

# Those with pinned memory or threads come last, since what the library learns from them could
# change what it does with the rest.
GAINS = (
    ("copy", 400, SAFE, "4-byte copy + 10 us kernel"),
    ("symbol", 400, SAFE, "copy to a symbol + 10 us kernel"),
    ("copy-empty", 800, SAFE, "4-byte copy + empty kernel"),
    ("copy-empty:recording", 800, RECORDING, "the same with a record, against `safe`"),
    ("symbol-empty", 800, SAFE, "copy to a symbol + empty kernel"),
    ("four-copies", 300, SAFE, "four 4-byte copies + 10 us kernel"),
    ("host-work", 80, SAFE, "100 us kernel, copy, 100 us of host work"),
    ("syncs", 1000, SKIP_SYNCS, "empty kernel + device synchronise"),
    ("flag", 500, SAFE, "copy to a flag, kernel, read the flag"),
    ("flag-10us", 300, SAFE, "the same around a 10 us kernel"),
    ("flag-memset", 500, SAFE, "memset a flag, kernel, read the flag"),
    ("streams-memset", 40, OVERLAP, "8 streams, memset, buffers reused"),
    ("streams-copy", 40, OVERLAP, "8 streams, copy, buffers reused"),
    ("once-memset", 40, OVERLAP, "8 streams, memset, buffers used once"),
    ("once-copy", 40, OVERLAP, "8 streams, copy, buffers used once"),
    ("adjacent-memset", 40, OVERLAP, "8 streams, memset, buffers end to end"),
    ("slices-memset", 40, FORCE, "8 streams, memset, slices of one buffer"),
    ("slices-copy", 40, FORCE, "8 streams, copy, slices of one buffer"),
    ("pipeline", 30, OVERLAP, "8 streams: upload, memset, kernel, download"),
    ("threads", 40, OVERLAP, "8 threads: memset, kernel, synchronise"),
)

RESETS = (
    ("copy", BARE, "`cudaMemcpy`"),
    ("memset", BARE, "`cudaMemset`"),
    ("copy-async", BARE, "`cudaMemcpyAsync`"),
    ("stream-write", BARE, "`cuStreamWriteValue32`"),
    ("kernel", BARE, "A kernel"),
    ("dependent", BARE, "A kernel, as a dependent launch"),
    ("graph-memset", BARE, "`cudaMemsetAsync`, in a graph captured by hand"),
    ("graph-kernel", BARE, "A kernel, in a graph captured by hand"),
    ("copy", SAFE, "`cudaMemcpy`, preloaded"),
    ("memset", SAFE, "`cudaMemset`, preloaded"),
    ("copy", BATCHING, "`cudaMemcpy`, preloaded with batching"),
    ("memset", BATCHING, "`cudaMemset`, preloaded with batching"),
)


def overhead(workers: Path) -> Table:
    rows = []
    for name, iterations, label in NOTHING_TO_GAIN:
        request = f"{name} legacy {iterations}"
        bare = Trial(BARE, request)
        settings = (CONTROL, OFF, OBSERVE, SAFE, OVERLAP, FORCE)
        speeds = [speed(Trial(setting, request), bare) for setting in settings]
        record = speed(Trial(RECORDING, request), Trial(SAFE, request))
        twin = speed(Trial(TWIN, f"{name} twin {iterations}"), bare) if name == "memset" else ""
        rows.append(Row(name, [f"{label} (`{name}`)", value(bare), *speeds, record, twin]))
    columns = ["Setting", "Bare, us an iteration", "Bare again", "`off`", "`observe`", "`safe`"]
    columns += ["`overlap`", "`force`", "A record, against `safe`", "Twin"]
    seldom = (OBSERVE, FORCE, RECORDING, TWIN)
    group = Group([f"{workers}/bench_loops"], rows, seconds=53, turns=30, seldom=seldom)
    return Table("loops", "overhead", "Speed against bare.", columns, [group], transposed=True)


def gains(workers: Path) -> Table:
    rows = []
    for name, iterations, setting, label in GAINS:
        loop = name.split(":")[0]
        request = f"{loop} legacy {iterations}"
        bare, ours = Trial(BARE, request), Trial(setting, request)
        twin = Trial(BARE, f"{loop} twin {iterations}")
        cells: list[Cell | str] = [*map(value, (bare, ours, twin))]
        cells += [speed(ours, bare), speed(ours, twin)]
        if setting == RECORDING:
            cells[0], cells[2], cells[3] = "", "", speed(ours, Trial(SAFE, request))
        rows.append(Row(name, [f"{label} (`{name}`)", setting.name, *cells]))
    columns = ("Loop", "Setting", "Bare", "Preloaded", "Twin", "Speed", "Against the twin")
    group = Group([f"{workers}/bench_loops"], rows, seconds=28, turns=3)
    return Table("loops", "gains", "Microseconds an iteration.", columns, [group], labels=2)


def start_up(workers: Path) -> Table:
    def cells(row: str, figure: int) -> list[Cell]:
        bare, ours = Trial(BARE, f"{row} -"), Trial(SAFE, f"{row} -")
        return [value(bare, figure=figure), added(ours, bare, 2, figure)]

    plain = Row("start-up:plain", ["Without CUDA", *cells("plain", 0), *[""] * 4])
    costs = [cell for figure in range(3) for cell in cells("context", figure)]
    context = Row("start-up:context", ["With a context", *costs])
    command = [sys.executable, "-B", f"{workers}/start_up.py"]
    groups = [
        Group(command, [plain], seconds=1, turns=20),
        Group(command, [context], 8, 1, warm_up=False, needs=[f"{workers}/bench_first_result"]),
    ]
    figures = ("To the first result, ms", "Of that after the context, ms", "Resident MiB")
    columns = ("Program", *(column for figure in figures for column in (figure, "Added")))
    return Table("loops", "start-up", "Bare, and what `safe` adds.", columns, groups)


def reset_trial(way: str, setting: Setting, kernel_us: int) -> Trial:
    if setting != BATCHING:
        return Trial(setting, f"reset {way} 2000 {kernel_us}")
    # Batching goes by what gained before, so each kernel has its own process. It settles in the
    # turn that is not timed.
    own = replace(setting, name=f"{setting}-{kernel_us}us")
    return Trial(own, f"reset {way} 4000 {kernel_us}")


def resets(workers: Path) -> Table:
    rows = []
    for way, setting, label in RESETS:
        cells = [value(reset_trial(way, setting, us), margin="{:.2f}") for us in (0, 10)]
        suffix = {BARE: "", SAFE: "-preloaded", BATCHING: "-batching"}[setting]
        rows.append(Row(f"resets:{way}{suffix}", [label, *cells], all_cores=setting == BATCHING))
    columns = ("Reset by", "Empty kernel (host-bound)", "10 us kernel (GPU-bound)")
    group = Group([f"{workers}/bench_resets"], rows, seconds=10, turns=2)
    return Table("resets", "resets", "Microseconds for a reset and a kernel.", columns, [group])


def tables(workers: Path) -> list[Table]:
    return [overhead(workers), gains(workers), start_up(workers), resets(workers)]
