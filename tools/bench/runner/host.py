"""Names the card, the driver and the host."""

from __future__ import annotations

import contextlib
import ctypes
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Host:
    card: str  # empty if there is no GPU, as are the next two
    driver: str
    cuda: str
    processor: str
    cores: int
    kernel: str

    def is_simulated(self) -> bool:
        return "simulated" in self.card.lower()

    def __str__(self) -> str:
        gpu = f"{self.card}, driver {self.driver} for CUDA {self.cuda}" if self.card else "No GPU"
        return f"{gpu}. Host: {self.processor}, {self.cores} cores, Linux {self.kernel}."


def search(path: str, pattern: str) -> str | None:
    with contextlib.suppress(OSError):
        if found := re.search(pattern, Path(path).read_text()):
            return found[1]
    return None


def find_gpu() -> tuple[str, str, str] | None:
    """The card, the driver and its CUDA version. It makes no context."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    name, version = ctypes.create_string_buffer(256), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetName(name, len(name), 0):
        return None
    driver.cuDriverGetVersion(ctypes.byref(version))
    return (
        name.value.decode(),
        search("/proc/driver/nvidia/version", r"\s(\d{3,}\.[\d.]+)\s") or "of unknown version",
        f"{version.value // 1000}.{version.value % 1000 // 10}",
    )


def find_host() -> Host:
    return Host(
        *(find_gpu() or ("", "", "")),
        search("/proc/cpuinfo", r"model name\s*: (.*)") or platform.machine(),
        len(os.sched_getaffinity(0)),
        platform.release().split("-")[0],
    )
