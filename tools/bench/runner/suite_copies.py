"""Copies from and to pageable memory, beside the same copies with pinned memory."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

from plan import Group, Row, Table, Trial, speed, value
from settings import BARE, SAFE
from suite_frameworks import check_summary

KIB, MIB = 1 << 10, 1 << 20
WAYS = ("up", "down")

# Name, shape, MiB of each buffer, copies in a turn, label.
LARGE = (
    ("up-256m", "up", 256, 1, "256 MiB up"),
    ("down-256m", "down", 256, 1, "256 MiB down"),
    ("up-16m", "up", 16, 4, "16 MiB up"),
    ("down-16m", "down", 16, 4, "16 MiB down"),
    ("down-fresh", "down-fresh", 64, 1, "64 MiB down into fresh `malloc` memory"),
    ("up-2d", "up-2d", 64, 2, "60 MiB up by `cudaMemcpy2D`"),
    ("up-3d", "up-3d", 64, 2, "56 MiB up by `cudaMemcpy3D`"),
    ("up-async", "up-async", 64, 2, "64 MiB up by `cudaMemcpyAsync`, in a stream"),
    ("down-async", "down-async", 64, 2, "64 MiB down by `cudaMemcpyAsync`, in a stream"),
)

# Name, bytes, copies in a turn, label. The driver takes another path above 64 KiB.
SMALL = (
    ("4k", 4 * KIB, 200, "4 KiB"),
    ("68k", 68 * KIB, 100, "68 KiB"),
    ("1m", MIB, 20, "1 MiB"),
    ("4m", 4 * MIB, 6, "4 MiB"),
)

MPIRUN = ("mpirun", "-np", "1", "--bind-to", "none")
# Variables rather than flags, which MPICH would refuse. One local rank needs no ssh.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm_rsh_agent": "false",
}


def row(name: str, label: str, shape: str, *numbers: int) -> Row:
    def request(memory: str) -> str:
        return " ".join([shape, memory, *map(str, numbers)])

    bare, ours = (Trial(setting, request("pageable")) for setting in (BARE, SAFE))
    pinned = Trial(BARE, request("pinned"))
    times = [value(trial, "{:.1f}") for trial in (bare, ours, pinned)]
    cells = [*times, speed(ours, bare), speed(ours, pinned)]
    return Row(f"copies:{name}", [f"{label} (`{name}`)", *cells], all_cores=True)


def native(worker: str) -> list[Group]:
    """The cores and the sharing are in force from a process's first large copy."""
    large = [row(name, label, shape, mib * MIB, n) for name, shape, mib, n, label in LARGE]
    small = [
        row(f"{way}-{name}", f"{label} {way}", way, size, copies)
        for name, size, copies, label in SMALL
        for way in WAYS
    ]
    alone = [row(f"{way}-one-core", f"64 MiB {way}, on one core", way, 64 * MIB, 1) for way in WAYS]
    one_core = [replace(each, all_cores=False) for each in alone]
    label, upload = "256 MiB up, with `SYNC_MEMOPS` on another buffer", ("up", 256 * MIB, 1)
    shared = row("sync-memops", label, *upload)
    ranked = row("mpirun", "The same under `mpirun`", *upload)
    sharing = [worker, "256", "sync-memops"]
    launched = Group([*MPIRUN, *sharing], [ranked], seconds=3, turns=3, needs=[worker])
    return [
        Group([worker, "256"], large, seconds=10, turns=3),
        Group([worker, "4"], small, seconds=4, turns=9),
        Group([worker, "64"], one_core, seconds=3, turns=5),
        Group(sharing, [shared], seconds=3, turns=3),
        # The runner sees only the launcher's libraries, so the summary must speak for the rank.
        replace(launched, environment=OPEN_MPI, check_log=check_summary),
    ]


def in_python(workers: Path) -> list[Group]:
    def command(script: str) -> list[str]:
        return [sys.executable, "-B", f"{workers}/{script}.py"]

    def framework(package: str, software: str, seconds: float) -> Group:
        rows, needs = [row(package, f"256 MiB up from {software}", "up")], [package, "numpy"]
        return Group(command(f"upload_{package}"), rows, seconds, turns=3, needs=needs)

    process = row("process", "A whole process whose only large copy is 8 MiB up", "process")
    needs = [f"{workers}/bench_lone_copy"]
    return [
        framework("torch", "PyTorch", 7),
        framework("cupy", "CuPy", 5),
        Group(command("whole_process"), [process], seconds=4, turns=1, warm_up=False, needs=needs),
    ]


def tables(workers: Path) -> list[Table]:
    groups = native(f"{workers}/bench_copies") + in_python(workers)
    columns = ("Copy", "Bare", "`safe`", "Pinned", "Speed", "Against pinned")
    return [Table("copies", "copies", "Microseconds a copy, until it has ended.", columns, groups)]
