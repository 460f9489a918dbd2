"""Typed fills beside what a program could do without them. The worker checks ours byte for byte."""

from __future__ import annotations

from pathlib import Path

from plan import Cell, Group, Row, Table, Target, Trial, speed, value
from settings import BARE, SAFE, Setting

FILL = Setting("fill", library="libasyncfill_fill.so")
ELEMENTS = (1, 2, 3, 4, 8, 12, 16, 24, 64, 72, 4096)
SIZES = [4**power for power in range(1, 17)]
PEERS = ("`cudaMemsetAsync`", "`thrust::fill`", "Grid-stride")
OVER_THRUST = {12: 2, 64: 8}  # targets, by element size
ON_HOST, RATE = 1, 2  # figures of a reply

PRELOADED = (
    ("2d", "box - 2", "`cudaMemset2D`, 2^19 rows of 64 B at pitch 512", 10),
    ("3d", "box - 3", "`cudaMemset3D`, 800 B x 200 x 200 in 1,024 B x 256 slices", 30),
    ("constant", "upload - 0", "Upload of 64 MiB of 1.0f", 1.3),
    ("varied", "upload - 1", "Upload of 64 MiB that varies", 0.99),
)


def ways(element: int, size: int, offset: int = 0) -> list[Trial]:
    """Ours, then the peers."""
    return [
        Trial(FILL, f"line {way} {element} {size} {offset}", uses_library=way == "asyncfill")
        for way in ("asyncfill", "memset", "thrust", "grid-stride")
    ]


def size_name(size: int) -> str:
    unit = (size.bit_length() - 1) // 10
    return f"{size >> 10 * unit} {('B', 'KiB', 'MiB', 'GiB')[unit]}"


def group(workers: Path, rows: list[Row], seconds: float, turns: int, mib: int) -> Group:
    """Several large arenas might not fit."""
    parallel = 1 if mib > 1024 else None
    return Group([f"{workers}/bench_fills", str(mib)], rows, seconds, turns, parallel=parallel)


def large(workers: Path) -> Table:
    def row(name: str, label: str, element: int, size: int) -> Row:
        ours, memset, *typed = ways(element, size)
        rates = [value(trial, "{:.0f}", figure=RATE) for trial in (ours, memset, *typed)]
        speeds = [speed(ours, memset), speed(ways(element, size, 1)[0], memset)]
        targets = [Target(*pair, 0.98) for pair in zip(("against memset", "1 byte off"), speeds)]
        if element in OVER_THRUST:
            targets.append(Target("against Thrust", speed(ours, typed[0]), OVER_THRUST[element]))
        return Row(f"large:{name}", [label, str(element), *rates, *speeds], targets)

    rows = [row(f"cube-{element}", "800^3", element, 800**3 * element) for element in (4, 8)]
    rows += [row(str(element), "2 GB", element, 2 * 10**9) for element in ELEMENTS]
    columns = ("Work", "Element", "asyncfill", *PEERS, "Against memset", "The same, 1 byte off")
    return Table("fills", "large", "GB/s.", columns, [group(workers, rows, 7, 4, 3908)])


def sizes(workers: Path, element: int, suite: str, name: str) -> Table:
    rows = []
    for size in (size for size in SIZES if size >= element):
        ours, *peers = ways(element, size)
        cells = [value(ours), value(ours, figure=ON_HOST), *map(value, peers)]
        rows.append(Row(f"{name}:{size}", [size_name(size), *cells]))
    caption = f"Microseconds a call, for {element}-byte elements."
    columns = ("Size", "asyncfill", "Of that on the host", *PEERS)
    groups = [group(workers, rows, 3, 7, 4097)]
    return Table(suite, name, caption, columns, groups, published=suite == "fills")


def types(workers: Path) -> Table:
    def lead(element: int, size: int) -> Cell | str:
        ours, memset, *typed = ways(element, size)
        trials = (ours, *typed, memset) if element == 1 else (ours, *typed)
        return (
            Cell(trials, lambda own, *peers: min(peers) / own, "{:.2f}") if size >= element else ""
        )

    rows = []
    for size in SIZES:
        leads = {f"{element}-byte elements": lead(element, size) for element in ELEMENTS}
        targets = [Target(name, c, 0.97) for name, c in leads.items() if isinstance(c, Cell)]
        rows.append(Row(f"types:{size}", [size_name(size), *leads.values()], targets))
    caption = "Speed against the best peer that can write the type, by element size in bytes."
    columns = ("Size", *map(str, ELEMENTS))
    return Table("fills", "types", caption, columns, [group(workers, rows, 8, 5, 4097)])


def batch(workers: Path) -> Table:
    rows = []
    for apart, label in enumerate(("In one allocation", "An allocation each")):
        ours = Trial(FILL, f"batch asyncfill {apart}")
        memsets = Trial(FILL, f"batch memset {apart}", uses_library=False)
        cells = [value(ours), value(ours, figure=ON_HOST), value(memsets), speed(ours, memsets)]
        targets = [Target("against memsets", cells[-1], 10)]
        rows.append(Row(f"batch:{('together', 'apart')[apart]}", [label, *cells], targets))
    columns = ("Flags", "One batch", "Of that on the host", "64 `cudaMemsetAsync`", "Speed")
    groups = [group(workers, rows, 2, 20, 1)]
    return Table("fills", "batch", "Microseconds for 64 flags.", columns, groups)


def preloaded(workers: Path) -> Table:
    rows = []
    for name, request, label, least in PRELOADED:
        bare, ours = Trial(BARE, request), Trial(SAFE, request)
        cells = [value(bare, "{:.1f}"), value(ours, "{:.1f}"), speed(ours, bare)]
        targets = [Target("against bare", cells[-1], least)]
        rows.append(Row(f"preloaded:{name}", [label, *cells], targets))
    caption, columns = "Microseconds a call, in `safe`.", ("Work", "Bare", "Preloaded", "Speed")
    return Table("fills", "preloaded", caption, columns, [group(workers, rows, 4, 8, 257)])


def tables(workers: Path) -> list[Table]:
    floats = sizes(workers, 4, "fills", "sizes")
    rest = [sizes(workers, size, "every-type", f"sizes-{size}") for size in ELEMENTS if size != 4]
    return [large(workers), floats, *rest, types(workers), batch(workers), preloaded(workers)]
