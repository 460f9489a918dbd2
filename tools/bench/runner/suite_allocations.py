"""Loops that allocate as they go, beside twins that keep their buffers."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from plan import Group, Row, Table, Trial, speed, value
from settings import BARE, OVERLAP, SAFE, Setting


def row(
    loop: str, iterations: int, label: str, setting: Setting = SAFE, threads: bool = False
) -> Row:
    request = f"{loop} legacy {iterations}"
    bare, ours = Trial(BARE, request), Trial(setting, request)
    twin = Trial(BARE, f"{loop} twin {iterations}")
    cells = [*map(value, (bare, ours, twin)), speed(ours, bare), speed(ours, twin)]
    name = loop if setting == SAFE else f"{loop}-{setting}"
    labels = [f"{label} (`{name}`)", setting.name]
    return Row(f"allocations:{name}", [*labels, *cells], all_cores=threads)


def tables(workers: Path) -> list[Table]:
    # In processes apart, since pinned memory and threads change what the library may do afterwards.
    plain = [
        row("thrust-sort", 100, "Thrust sort of 10,000 keys"),
        row("host-to-host", 60, "100 us kernel, 4 KiB from host to host, 100 us of host work"),
        row("scratch", 150, "scratch of 2.4 to 4 MB, a new size each time, around a 20 us kernel"),
        row("pitched", 60, "pitched temporaries of 32 and 1 MiB, their memsets, two 50 us kernels"),
    ]
    solver = "solver step: upload, such scratch, its memset, three 15 us kernels, read-back"
    pinned = [
        row("solver-pinned", 100, f"{solver}; a pinned buffer that no kernel reaches"),
        row("solver-pinned", 100, "the same", OVERLAP),
        row("pinned-staging", 40, "empty kernel, read-back into 4 KiB that is pinned each time"),
    ]
    threaded = [
        row("solver-threads", 150, "the solver, while a thread fetches snapshots", threads=True),
        row("thrust-threads", 100, "4 threads: Thrust scan of 1 MiB, empty kernel", threads=True),
    ]
    command = [f"{workers}/bench_allocations"]
    groups = [Group(command, rows, seconds=12, turns=5) for rows in (plain, pinned, threaded)]
    large = row("temporary", 150, "64 MiB temporary around a 10 us kernel")
    large = replace(large, name="temporary")
    groups.insert(0, Group([f"{workers}/bench_loops"], [large], seconds=3, turns=5))
    columns = ("Loop", "Setting", "Bare", "Preloaded", "Twin", "Speed", "Against the twin")
    caption = "Microseconds an iteration."
    return [Table("allocations", "allocations", caption, columns, groups, labels=2)]
