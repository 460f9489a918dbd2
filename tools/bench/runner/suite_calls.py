"""Driver calls through the hooks and past them, which one process makes in turn."""

from __future__ import annotations

from pathlib import Path

from plan import Cell, Group, Row, Table, Trial, added, speed, value
from settings import BARE, OBSERVE, OFF, OVERLAP, RECORD, SAFE, Setting, in_mode

BATCH = 200  # few enough that the driver's queue never fills
CALLS = (
    ("launch", "Launch"),
    ("memset", "Memset + launch"),
    ("copy", "4-byte copy + launch"),
    ("sync", "Launch + synchronise"),
    ("stream-event", "Make, use and destroy a stream and an event"),
)


def both_ways(setting: Setting, call: str, streams: int = 0, buffers: int = 1) -> list[Trial]:
    numbers = f"{BATCH} {streams} {buffers}"
    direct = Trial(setting, f"{call} direct {numbers}", uses_library=False)
    return [Trial(setting, f"{call} hooked {numbers}"), direct]


def calls(command: list[str]) -> Table:
    settings = (OFF, OBSERVE, SAFE, OVERLAP, in_mode("observe", "recording", RECORD))
    rows = []
    for call, label in CALLS:
        pairs = [both_ways(setting, call) for setting in settings]
        speeds = [speed(*pair) for pair in pairs]
        rows.append(Row(f"calls:{call}", [label, value(pairs[0][1], "{:.0f}"), *speeds]))
    caption = "Speed of the hooked calls against the driver's own functions."
    modes = ("`off`", "`observe`", "`safe`", "`overlap`", "`observe`, recorded")
    group = Group(command, rows, seconds=16, turns=20)
    return Table("calls", "calls", caption, ("Calls", "Driver, ns", *modes), [group])


def threads(command: list[str]) -> Table:
    bare = both_ways(BARE, "threads")[0]
    rows = []
    for setting in (SAFE, OVERLAP):
        hooked, direct = both_ways(setting, "threads")
        cells = [value(hooked, "{:.0f}"), speed(hooked, bare), speed(hooked, direct)]
        rows.append(Row(f"contention:{setting}", [f"`{setting}`", *cells]))
    caption = "Launches from 8 threads, each in a stream of its own."
    columns = ("Mode", "Nanoseconds a launch", "Against a bare process", "Against the driver's own")
    return Table("scale", "contention", caption, columns, [Group(command, rows, 5, 15)])


def costs(setting: Setting, names: tuple[str, ...], streams: int, buffers: int) -> list[Cell]:
    pairs = [both_ways(setting, name, streams, buffers) for name in names]
    return [c for ours, direct in pairs for c in (value(direct, "{:.0f}"), added(ours, direct, 0))]


def growth(command: list[str]) -> list[Table]:
    """A worker only ever adds objects, so the counts must rise."""
    caption = "Nanoseconds a call: the driver's own, and what the library adds."
    names = ("launch", "memset-async", "query", "query-random")
    labels = ("Launch", "Async memset", "Range query", "Range query at random")
    columns = [column for label in labels for column in (label, "Added")]
    streams = [
        Row(f"streams:{n}-{mode}", [f"`{mode}`", f"{n:,}", *costs(mode, names[:2], n, 1)])
        for mode in (SAFE, OVERLAP)
        for n in (10, 100, 1000, 10000)
    ]
    # Making them takes seconds, and overlap does all the look-ups that safe does.
    buffers = [
        Row(f"live-allocations:{n}", ["`overlap`", f"{n:,}", *costs(OVERLAP, names, 1, n)])
        for n in (1000, 10000, 100000, 1000000)
    ]
    stream_groups = [Group(command, streams, seconds=6, turns=15)]
    groups = [Group(command, buffers[:-1], 6, 15), Group(command, buffers[-1:], 10, 30, parallel=1)]
    buffer_columns = ("Mode", "Live allocations", *columns)
    return [
        Table("scale", "streams", caption, ("Mode", "Live streams", *columns[:4]), stream_groups),
        Table("scale", "live-allocations", caption, buffer_columns, groups),
    ]


def tables(workers: Path) -> list[Table]:
    command = [f"{workers}/bench_calls"]
    return [calls(command), threads(command), *growth(command)]
