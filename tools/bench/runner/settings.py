"""The ways in which a process is started."""

from __future__ import annotations

from dataclasses import dataclass

PRELOAD = "libasyncfill.so"


@dataclass(frozen=True)
class Setting:
    """A set has one process for each setting."""

    name: str
    variables: tuple[str, ...] = ()  # {scratch} is a folder that is removed afterwards
    library: str | None = PRELOAD
    command: tuple[str, ...] = ()  # in place of the group's
    other_build: bool = False

    def __str__(self) -> str:
        return f"{self.name} (other build)" if self.other_build else self.name


def in_mode(mode: str, name: str = "", *variables: str) -> Setting:
    return Setting(name or mode, (f"ASYNCFILL_MODE={mode}", *variables))


RECORD = "ASYNCFILL_OUTPUT={scratch}/%p.rec"
BARE = Setting("bare", library=None)
CONTROL = Setting("control", library=None)
# A process of its own, since one that took more turns than the rest would run warmer.
TWIN = Setting("twin", library=None)
OFF, OBSERVE, SAFE, OVERLAP, FORCE = map(in_mode, ("off", "observe", "safe", "overlap", "force"))
SKIP_SYNCS = in_mode("safe", "skip-syncs", "ASYNCFILL_SKIP_SYNCS=1")
UNBATCHED = in_mode("safe", "unbatched", "ASYNCFILL_BATCHING=0")
BATCHING = in_mode("safe", "batching", "ASYNCFILL_BATCHING=1")
RECORDING = in_mode("safe", "recording", RECORD)
