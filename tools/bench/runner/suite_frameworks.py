"""Real software, whose results are compared bit for bit."""

from __future__ import annotations

import re
import sys
from functools import partial
from pathlib import Path
from typing import Any

from plan import Cell, Group, Row, Table, Trial, speed, value
from settings import BARE, CONTROL, OBSERVE, OFF, OVERLAP, SAFE

SETTINGS = (CONTROL, OFF, OBSERVE, SAFE, OVERLAP)


def check_summary(mode: str, log: str, sees: bool = True, rewrites: bool = False) -> str | None:
    rewrote = re.search(r"[1-9]\d* rewritten", log)
    if mode in ("off", "observe") and rewrote:
        return "calls were rewritten"
    if sees and mode != "off" and f"mode {mode}" not in log:
        return "the library saw no CUDA call"
    return "nothing was rewritten" if mode == "safe" and rewrites and not rewrote else None


must_rewrite = partial(check_summary, rewrites=True)


def timed_row(name: str, software: str, work: str) -> Row:
    request = f"{name.split(':')[-1]} -"
    bare = Trial(BARE, request)
    version = Cell((bare,), None, "{}", figure=1) if ":" in name else ""  # Python workers give one
    speeds = [speed(Trial(setting, request), bare) for setting in SETTINGS]
    return Row(name, [software, version, work, value(bare, "{:.1f}"), *speeds])


def frameworks(workers: Path) -> Table:
    timed = partial(Group, seldom=[OBSERVE], inputs_change=True, check_log=check_summary)

    def python(rows: list[Row], seconds: float, turns: int, *needs: str, **variables: str) -> Group:
        package = rows[0].name.split(":")[0]
        command = [sys.executable, "-B", f"{workers}/on_{package}.py"]
        variables["PYTHONHASHSEED"] = "0"
        return timed(command, rows, seconds, turns, needs=[package, *needs], environment=variables)

    def native(software: str, work: str, **more: Any) -> Group:
        rows = [timed_row(software.lower(), software, work)]
        return timed([f"{workers}/bench_{software.lower()}"], rows, seconds=6, turns=10, **more)

    cupy = [
        timed_row("cupy:pooled", "CuPy", "arithmetic and read-backs in two streams"),
        timed_row("cupy:unpooled", "CuPy", "the same without its memory pool"),
    ]
    torch = [
        timed_row("torch:training", "PyTorch", "training, three loaders, pinned batches"),
        timed_row("torch:graphs", "PyTorch", "the training step as a CUDA graph"),
    ]
    jax = [timed_row("jax:training", "JAX", "compiled gradient descent")]
    numba = [timed_row("numba:stencil", "Numba", "a stencil with a flag")]
    # Autotuning picks kernels by the clock, so two bare runs could differ.
    xla = {"XLA_FLAGS": "--xla_gpu_autotune_level=0", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    groups = [
        python(cupy, 30, 20),
        python(torch, 18, 4, CUBLAS_WORKSPACE_CONFIG=":4096:8"),
        python(jax, 10, 10, "jax_plugins", JAX_PLATFORMS="cuda", **xla),
        python(numba, 8, 10, "numba_cuda", NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS="0"),
        native("cuBLAS", "products between small uploads"),
        native("cuFFT", "transforms in a temporary"),
        native("cuSPARSE", "conversions and products"),
        native("Thrust", "sort, reduce and scan", check_log=must_rewrite),
        native("NCCL", "collectives of one rank", environment={"NCCL_SOCKET_IFNAME": "lo"}),
    ]
    modes = [f"`{setting}`" for setting in SETTINGS[1:]]
    columns = ("Software", "Version", "Work", "Bare, us a step", "Bare again", *modes)
    return Table("frameworks", "frameworks", "Speed against bare.", columns, groups, labels=3)


def beside_tools(workers: Path) -> Table:
    def group(name: str, label: str, command: list[str], **more: Any) -> Group:
        bare = Trial(BARE, "legacy -")
        pairs = [(Trial(setting, bare.request), bare) for setting in (OBSERVE, SAFE)]
        row = Row(name, [label, *(Cell(pair, None, "equal") for pair in pairs)])
        more = {"check_log": must_rewrite, "needs": [legacy, other], **more}
        return Group(command, [row], seconds=2, turns=2, rounds=1, inputs_change=True, **more)

    legacy, other = f"{workers}/bench_legacy", f"{workers}/libother_preload.so"
    # CUDA maps memory in the sanitizer's shadow gap, and the driver keeps blocks until exit.
    asan = {"ASAN_OPTIONS": "verify_asan_link_order=0:protect_shadow_gap=0:detect_leaks=0"}
    sanitizer = ["compute-sanitizer", "--error-exitcode=1", legacy]
    # The other preload forwards dlsym straight to glibc, so from in front it hides the driver.
    in_front = {"preloads": (other, ""), "check_log": partial(check_summary, sees=False)}
    groups = [
        group("asan", "AddressSanitizer", [f"{legacy}_asan"], environment=asan),
        group("compute_sanitizer", "`compute-sanitizer`", sanitizer, check_log=check_summary),
        group("preload_after", "A second preload, behind", [legacy], preloads=("", other)),
        group("preload_before", "A second preload, in front", [legacy], **in_front),
    ]
    caption, columns = "Results against bare.", ("Beside", "`observe`", "`safe`")
    return Table("tools", "tools", caption, columns, groups, labels=3, compared=False)


def tables(workers: Path) -> list[Table]:
    return [frameworks(workers), beside_tools(workers)]
