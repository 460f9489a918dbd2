"""What a suite is made of. A table has groups of rows, and a row's cells say what must be run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Callable

from settings import BARE, Setting


@dataclass(frozen=True)
class Trial:
    """A request to the process of one setting. In a turn, each trial of a row runs once."""

    setting: Setting
    request: str
    uses_library: bool = True  # if not, another build has nothing to show

    def in_other_build(self) -> Trial:
        return replace(self, setting=replace(self.setting, other_build=True))


@dataclass(frozen=True)
class Cell:
    """A quantity that every turn gives. Its first trial is the one that it is about."""

    trials: tuple[Trial, ...]
    formula: Callable[..., float] | None  # of each trial's figure; None if the figure is a word
    template: str
    margin: str = ""  # the format of the interval, if that is shown
    figure: int = 0  # which one of a reply
    expected: str | None = None  # the word that it must be


def value(trial: Trial, template: str = "{:.2f}", margin: str = "", figure: int = 0) -> Cell:
    return Cell((trial,), float, template, margin, figure)


def speed(trial: Trial, against: Trial) -> Cell:
    return Cell((trial, against), lambda ours, theirs: theirs / ours, "{:.3f}x", "{:.3f}")


def added(trial: Trial, against: Trial, digits: int, figure: int = 0) -> Cell:
    template, margin = f"{{:+.{digits}f}}", f"{{:.{digits}f}}"
    return Cell((trial, against), lambda ours, theirs: ours - theirs, template, margin, figure)


@dataclass(frozen=True)
class Target:
    name: str
    speed: Cell
    least: float


@dataclass(frozen=True)
class Row:
    """One workload. All of its trials must give the same result."""

    name: str  # what comes before a colon also selects it
    cells: Sequence[Cell | str]
    targets: Sequence[Target] = ()  # of trials that the cells run
    all_cores: bool = False  # for threads, the library's or its own; otherwise it runs on one

    def measured(self) -> list[Cell]:
        return [cell for cell in self.cells if isinstance(cell, Cell)]

    def trials(self) -> list[Trial]:
        """Bare ones first, since the first gives the right result."""
        trials = dict.fromkeys(trial for cell in self.measured() for trial in cell.trials)
        return sorted(trials, key=lambda trial: trial.setting != BARE)


@dataclass(frozen=True)
class Group:
    """Rows that run in the same processes, in this order."""

    command: Sequence[str]
    rows: Sequence[Row]
    seconds: float  # its share of the time
    turns: int  # of each row in each set
    warm_up: bool = True  # one more turn comes first, and is not timed
    parallel: int | None = None  # the most sets that may be alive together
    rounds: int | None = None  # the most sets that are of any use
    seldom: Sequence[Setting] = ()  # these are left out of most sets, to leave time for the rest
    inputs_change: bool = False  # from turn to turn, alike in every process
    needs: Sequence[str] = ()  # Python packages, and the paths of files
    environment: dict[str, str] = field(default_factory=dict)
    preloads: tuple[str, str] = ("", "")  # before and after the library
    check_log: Callable[[str, str], str | None] | None = None  # from mode and stderr, a complaint
    summaries: dict[Setting, str] = field(default_factory=dict)  # a pattern that stderr must have


@dataclass(frozen=True)
class Table:
    suite: str
    name: str
    caption: str
    columns: Sequence[str]
    groups: Sequence[Group]
    labels: int = 1  # columns of text, on the left
    transposed: bool = False
    compared: bool = True  # with another build, if there is one
    published: bool = True  # it is on the page, and part of `all`
    needs_gpu: bool = True
    complete: bool = True  # no row or cell was left out

    def rows(self) -> Iterator[Row]:
        return (row for group in self.groups for row in group.rows)

    def names_of(self, row: Row) -> set[str]:
        names = {self.suite, self.name, row.name, row.name.split(":")[0]}
        return names | {"all"} if self.published else names
