"""The runner's statistics, and what it makes of fake workers."""

from __future__ import annotations

import contextlib
import io
import json
import os
import random
import re
import shutil
import sys
import tempfile
import time
import unittest
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

from aliases import translate
from host import Host
from intervals import estimate
from main import all_tables, execute
from output import BLOCK, paste
from plan import Cell, Group, Row, Table, Trial, speed, value
from settings import BARE, CONTROL, SAFE
from suite_frameworks import check_summary

BUILD = Path(os.environ["BUILD"])
SOURCE = Path(__file__).resolve().parents[3]
FAKE = (sys.executable, "-S", str(Path(__file__).with_name("fake_worker.py")))
HOST = Host("A card", "1.2", "13.0", "A processor", 2, "6.1")


def table_of(*names: str, **changes: Any) -> Table:
    rows = []
    for name in names:
        bare, control, safe = (Trial(setting, f"{name} -") for setting in (BARE, CONTROL, SAFE))
        rows.append(Row(name, [name, value(bare), speed(control, bare), speed(safe, bare)]))
    group = replace(Group(FAKE, rows, seconds=0.001, turns=2), **changes)
    return Table("loops", "table", "Caption.", ("Row", "Bare", "Control", "Safe"), [group])


class Intervals(unittest.TestCase):
    def test_covers_the_truth_when_sets_differ_more_than_turns(self) -> None:
        gauss = random.Random(1).gauss
        for count in (3, 12):
            covered = 0
            for _ in range(200):
                offsets = [gauss(1, 0.01) for _ in range(count)]
                found = estimate([[gauss(offset, 0.002) for _ in range(9)] for offset in offsets])
                covered += abs(found.value - 1) <= (found.margin or 0)
            self.assertIn(covered, range(180, 199))

    def test_shows_half_a_percent_with_enough_sets(self) -> None:
        gauss = random.Random(2).gauss
        found = estimate([[gauss(0.995, 0.01)] for _ in range(60)])
        self.assertLess(found.value + (found.margin or 1), 1)

    def test_ignores_a_disturbed_turn_and_a_disturbed_set(self) -> None:
        self.assertEqual(estimate([[1, 1, 50]] * 9 + [[7, 7, 7]]).value, 1)

    def test_gives_no_interval_for_two_sets(self) -> None:
        self.assertIsNone(estimate([[1, 2], [3, 4]]).margin)


class Runs(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def run_tables(self, words: str, *tables: Table, host: Host = HOST) -> Any:
        out, errors = io.StringIO(), io.StringIO()
        environment = mock.patch.dict(os.environ, JOURNAL=str(self.folder / "journal"))
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors), environment:
            try:
                status: Any = execute(words.split(), BUILD, list(tables), host)
            except SystemExit as stop:
                status = stop.code
        self.out, self.errors = out.getvalue(), errors.getvalue()
        return status

    def journal(self) -> list[list[str]]:
        return [line.split() for line in (self.folder / "journal").read_text().splitlines()]

    def test_prints_the_host_and_the_table(self) -> None:
        self.assertEqual(self.run_tables("", table_of("plain")), 0)
        self.assertEqual(
            self.out,
            "<!-- begin host -->\n"
            "A card, driver 1.2 for CUDA 13.0. Host: A processor, 2 cores, Linux 6.1.\n"
            "<!-- end host -->\n\n<!-- begin table -->\nCaption.\n\n"
            "| Row | Bare | Control | Safe |\n|---|--:|--:|--:|\n"
            "| plain | 10.00 | 1.000x ±0.000 | 2.000x ±0.000 |\n\n"
            "Sets of processes: 3.\n<!-- end table -->\n",
        )

    def test_fresh_pinned_processes_take_turns_in_changing_order(self) -> None:
        self.run_tables("--rounds 4 --turns 9", table_of("plain"))
        pids, _, safe, cores = zip(*self.journal())
        self.assertEqual(list(Counter(pids).values()), [10] * 12)
        self.assertEqual({len(set(pids[i : i + 3])) for i in range(0, len(pids), 3)}, {3})
        self.assertEqual(set(safe[::3]), {"True", "False"})
        self.assertEqual(set(cores), {"1"})

    def test_a_row_may_have_all_the_cores(self) -> None:
        rows = [replace(row, all_cores=row.name == "b") for row in table_of("a", "b", "c").rows()]
        self.assertEqual(self.run_tables("--rounds 2", table_of(rows=rows)), 0)
        cores = {(row, int(count)) for _, row, _, count in self.journal()}
        self.assertEqual(cores, {("a", 1), ("b", len(os.sched_getaffinity(0))), ("c", 1)})

    def test_fillbench_exits_with_3_if_a_target_is_missed(self) -> None:
        table = next(table for table in all_tables(BUILD) if table.name == "preloaded")
        table = replace(table, groups=[replace(table.groups[0], command=FAKE)])
        plain = "preloaded --rounds 1"
        words = " ".join(translate("asyncfill-fillbench", plain.split()))
        self.assertEqual(self.run_tables(words, table), 3)
        self.assertEqual(
            re.findall(".*MISSED.*", self.errors),
            [
                "preloaded:2d, against bare: MISSED: 2.000x, under 10x",
                "preloaded:3d, against bare: MISSED: 2.000x, under 30x",
            ],
        )
        self.assertEqual(self.run_tables(f"{words} --only constant|varied", table), 0)
        self.assertEqual(self.run_tables(plain, table), 0)
        self.assertEqual(self.run_tables(words, table, host=replace(HOST, card="Simulated")), 0)

    def test_some_settings_join_every_third_set(self) -> None:
        self.run_tables("--rounds 6", table_of("plain", seldom=[SAFE]))
        self.assertEqual(len({pid for pid, _, safe, _ in self.journal() if safe == "True"}), 2)

    def test_uses_the_time_that_it_is_given(self) -> None:
        began = time.monotonic()
        self.run_tables("--seconds 3 --parallel 1", table_of("plain"))
        self.assertLess(time.monotonic() - began, 10)
        self.assertNotIn("Sets of processes: 1.", self.out)

    def test_a_failing_row_leaves_the_others(self) -> None:
        faults = {"crashes": "of luck", "hangs": "timed out", "garbles": "fast", "zero": "unusable"}
        for name, why in faults.items():
            table = table_of("first", name, "last")
            self.assertEqual(self.run_tables("--rounds 1 --timeout 2", table), 1)
            self.assertIn(f"| {name} | failed | failed | failed |", self.out)
            self.assertIn("| first | 10.00 | 1.000x | 2.000x |", self.out)
            self.assertIn("| last | 10.00 | 1.000x | 2.000x |", self.out)
            self.assertIn(why, self.errors)
        self.assertFalse([pid for pid, *_ in self.journal() if Path("/proc", pid).exists()])

    def test_gives_up_on_a_setting_that_fails_in_every_row(self) -> None:
        table = table_of(*(f"crashes{number}" for number in range(6)))
        self.assertEqual(self.run_tables("--rounds 1", table), 1)
        self.assertIn("| not run |\n\nSets of processes: 4.", self.out)

    def test_a_failing_setting_leaves_the_others(self) -> None:
        for fault, cell in (("start", "failed"), ("exit", "2.000x (failed)")):
            self.assertEqual(self.run_tables(f"--rounds 2 FAULT={fault}", table_of("plain")), 1)
            self.assertIn(f"| plain | 10.00 | 1.000x | {cell} |", self.out)

    def test_a_different_result_fails(self) -> None:
        self.assertEqual(self.run_tables("--rounds 1", table_of("differs")), 1)
        self.assertIn("| 1.000x | 2.000x (differs) |", self.out)

    def test_results_must_change_just_when_inputs_do(self) -> None:
        for name, change, status in (
            ("changes", True, 0),
            ("changes", False, 1),
            ("plain", True, 1),
        ):
            table = table_of(name, inputs_change=change)
            self.assertEqual(self.run_tables("--rounds 2", table), status)

    def test_a_wrong_word_fails(self) -> None:
        for word, status in (("2", 0), ("another", 1)):
            row = Row("row", ["", Cell((Trial(BARE, "row -"),), None, "{}", "", 2, word)])
            self.assertEqual(self.run_tables("--rounds 1", table_of(rows=[row])), status)

    def test_a_preload_that_is_not_loaded_fails(self) -> None:
        self.assertEqual(self.run_tables(f"--library {__file__}", table_of("plain")), 1)
        self.assertIn("did not load", self.errors)

    def test_the_summary_is_checked(self) -> None:
        self.assertEqual(self.run_tables("", table_of("plain", check_log=check_summary)), 1)
        self.assertIn("saw no CUDA call", self.errors)
        self.assertTrue(check_summary("observe", "mode observe\n 3 rewritten"))
        self.assertTrue(check_summary("safe", "mode safe\n 0 rewritten", rewrites=True))
        self.assertFalse(check_summary("safe", "mode safe\n 10 rewritten", rewrites=True))

    def test_a_setting_may_have_to_show_a_line(self) -> None:
        for pattern, status in (("is no reply", 0), ("batched", 1)):
            table = table_of("plain", summaries={SAFE: pattern})
            self.assertEqual(self.run_tables("--rounds 1", table), status)
        self.assertIn("| 1.000x | 2.000x (failed) |", self.out)

    def test_batching_gets_all_the_cores(self) -> None:
        rows = [row for table in all_tables(BUILD) for row in table.rows()]
        batched = [row for row in rows if any("batching" in t.setting.name for t in row.trials())]
        self.assertEqual({row.all_cores for row in batched}, {True})

    def test_what_cannot_run_matters_only_if_named(self) -> None:
        tables = table_of("plain", "skips"), table_of("absent", needs=["no_such_package"])
        for names, status in (("", 77), ("all", 0), ("plain skips", 77), ("plain absent", 77)):
            self.assertEqual(self.run_tables(f"{names} --rounds 1", *tables), status)
        self.assertIn("| absent | skipped | skipped | skipped |", self.out)
        self.assertEqual(self.run_tables("all", tables[1]), 77)
        self.assertEqual(self.run_tables("", tables[0], host=replace(HOST, card="")), 77)

    def test_part_of_a_table_is_not_for_pasting(self) -> None:
        for words in ("b", "--only ^b/safe$"):
            self.assertEqual(self.run_tables(f"{words} --rounds 1", table_of("a", "b")), 0)
            self.assertEqual({row for _, row, *_ in self.journal()}, {"b"})
            self.assertNotIn("begin table", self.out)

    def test_refuses_a_wrong_command_line(self) -> None:
        wrong = "nonsense,--rounds 0,--seconds nan,--only (,--only z,--compare /no,--json /no/file"
        for words in wrong.split(","):
            self.assertEqual(self.run_tables(words, table_of("plain")), 2, words)

    def test_compares_another_build_and_writes_json(self) -> None:
        (self.folder / "other").mkdir()
        other = shutil.copy(BUILD / "lib/libasyncfill.so", self.folder / "other")
        path = self.folder / "run.json"
        self.assertEqual(self.run_tables(f"--compare {other} --json {path}", table_of("plain")), 0)
        self.assertIn("| `plain` | safe | 20.00 | 5.00 | 4.000x ±0.000 |", self.out)
        row = json.loads(path.read_text())["groups"][0]["rows"][0]
        self.assertEqual((row["cells"][3]["value"], row["comparisons"][0]["value"]), (2, 4))
        self.assertEqual(len(row["samples"]), 3)

    def test_every_table_fills_its_block_of_the_page(self) -> None:
        def faked(group: Group) -> Group:
            def fake(cell: Cell) -> Cell:
                trials = [replace(t, setting=replace(t.setting, command=())) for t in cell.trials]
                return replace(cell, trials=tuple(trials), expected=None)

            rows = [
                Row(row.name, [c if isinstance(c, str) else fake(c) for c in row.cells])
                for row in group.rows
            ]
            return Group(FAKE, rows, 1, 1, warm_up=False)

        tables = [replace(t, groups=list(map(faked, t.groups))) for t in all_tables(BUILD)]
        self.assertEqual(self.run_tables("all --rounds 1", *tables), 0, self.errors)
        for block in BLOCK.finditer(self.out):
            widths = {line.count("|") for line in re.findall(r"^\|.*", block[0], re.MULTILINE)}
            self.assertEqual(len(widths), block[1] != "host", block[0])
        page = (SOURCE / "docs/performance.md").read_text("utf-8")
        pasted, left = paste(self.out, page)
        self.assertEqual(left, [])
        blocks = [{block[0] for block in BLOCK.finditer(text)} for text in (pasted, self.out)]
        self.assertEqual(*blocks)
        self.assertEqual(BLOCK.sub("", pasted), BLOCK.sub("", page))


if __name__ == "__main__":
    unittest.main()
