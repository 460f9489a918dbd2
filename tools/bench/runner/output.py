"""Markdown and JSON, written after each group so that a run that is cut short keeps its rows."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from host import Host
from measure import Measurement, Result
from plan import Cell, Row, Table, Trial, speed, value

BLOCK = re.compile(r"^<!-- begin (\S+) -->\n.*?^<!-- end \1 -->$", re.MULTILINE | re.DOTALL)
COMPARISON = ("Row", "Setting", "Other build", "This build", "Speed of this build")


def paste(output: str, page: str) -> tuple[str, list[str]]:
    """Replaces the page's blocks with those of a run. Also returns the names of the rest."""
    fresh = {block[1]: block[0] for block in BLOCK.finditer(output)}
    names = [block[1] for block in BLOCK.finditer(page)]
    if not any(name in fresh for name in names if name != "host"):
        raise ValueError("the output has no complete table that the page has a block for")
    pasted = BLOCK.sub(lambda block: fresh.get(block[1], block[0]), page)
    return pasted, [name for name in names if name not in fresh]


def say(*lines: str) -> None:
    print(*lines, sep="\n", flush=True)


def line_of(cells: Iterable[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)


def heading_of(columns: Sequence[str], labels: int) -> str:
    return f"{line_of(columns)}\n|" + "---|" * labels + "--:|" * (len(columns) - labels)


class Output:
    def __init__(self, host: Host, variables: list[str], json_path: Path | None) -> None:
        # The simulated driver's times mean nothing.
        self._timed = not host.is_simulated()
        self._json_path = json_path
        self._groups: list[dict[str, Any]] = []
        self._document = {"host": asdict(host), "variables": variables, "groups": self._groups}
        self._comparisons: list[str] = []
        self._sets: list[int] = []
        settings = "".join(f" With `{variable}`." for variable in variables)
        say("<!-- begin host -->", f"{host}{settings}", "<!-- end host -->")
        self._write_json()

    def begin(self, table: Table) -> None:
        self._comparisons, self._sets = [], []
        say("", *self._marker("begin", table), table.caption, "")
        if not table.transposed:
            say(heading_of(table.columns, table.labels))

    def add(self, table: Table, measurement: Measurement) -> None:
        rows = [
            self._describe(row, measurement.results[row.name]) for row in measurement.group.rows
        ]
        lines = [[cell["text"] for cell in row["cells"]] for row in rows]
        if table.transposed:
            columns, *lines = map(list, zip(table.columns, *lines))
            say(heading_of(columns, 1))
        say(*map(line_of, lines))
        self._sets += [measurement.sets] if measurement.sets else []
        self._groups.append(
            {
                "table": table.name,
                "columns": table.columns,
                "rows": rows,
                "failures": measurement.failures,
                "skips": measurement.skips,
                "logs": measurement.logs,
            }
        )
        self._write_json()

    def end(self, table: Table) -> None:
        if self._sets:
            counts = dict.fromkeys(map(str, (min(self._sets), max(self._sets))))
            say("", f"Sets of processes: {' to '.join(counts)}.")
        say(*self._marker("end", table))
        if self._comparisons:
            caption = f"`{table.name}`, against the other build."
            say("", caption, "", heading_of(COMPARISON, 2), *self._comparisons)

    def _marker(self, word: str, table: Table) -> list[str]:
        """Only a whole table with real figures may be pasted."""
        return [f"<!-- {word} {table.name} -->"] if table.complete and self._timed else []

    def _write_json(self) -> None:
        if self._json_path:
            self._json_path.write_text(json.dumps(self._document) + "\n")

    def _describe(self, row: Row, result: Result) -> dict[str, Any]:
        compared = [trial for trial in row.trials() if trial.in_other_build() in result.trials]
        several = len({trial.request for trial in compared}) > 1
        samples = [
            {f"{trial.setting}: {trial.request}": turns for trial, turns in of.items()}
            for of in result.sets
        ]
        return {
            "name": row.name,
            "cells": [self._cell(cell, result) for cell in row.cells],
            "comparisons": [self._compare(row, trial, result, several) for trial in compared],
            "samples": samples if self._timed else [],
        }

    def _compare(self, row: Row, trial: Trial, result: Result, several: bool) -> dict[str, Any]:
        other = trial.in_other_build()
        cells = [value(other), value(trial), speed(trial, other)]
        before, after, ratio = (self._cell(cell, result) for cell in cells)
        name = f"`{row.name}`, {trial.request}" if several else f"`{row.name}`"
        texts = [cell["text"] for cell in (before, after, ratio)]
        self._comparisons.append(line_of([name, trial.setting.name, *texts]))
        return {"setting": trial.setting.name, "request": trial.request, **ratio}

    def _cell(self, cell: Cell | str, result: Result) -> dict[str, Any]:
        if isinstance(cell, str):
            return {"text": cell}
        mark = next((result.marks[trial] for trial in cell.trials if trial in result.marks), "")
        found = result.evaluate(cell)
        if found is None:
            return {"text": mark or "not run"}
        if isinstance(found, str):
            return {"text": mark or cell.template.format(found)}
        text = cell.template.format(found.value)
        if cell.margin and found.margin is not None:
            text += " ±" + cell.margin.format(found.margin)
        text, numbers = (text, asdict(found)) if self._timed else ("ran", {})
        return {"text": f"{text} ({mark})" if mark else text, **numbers}
