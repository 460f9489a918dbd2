"""The built commands on the simulated driver, with the real worker for driver calls."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
HERE = Path(__file__).resolve().parent


class Commands(unittest.TestCase):
    def setUp(self) -> None:
        """A copy of the build, in which a fake stands for each worker that needs the runtime."""
        self.build = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.build)
        for folder in ("bin", "bench", "tmp"):
            (self.build / folder).mkdir()
        (self.build / "lib").symlink_to(BUILD / "lib")
        for path in [*BUILD.glob("bin/asyncfill*"), *BUILD.glob("bench/*.py")]:
            shutil.copy(path, self.build / path.relative_to(BUILD), follow_symlinks=False)
        (self.build / "bench/bench_calls").symlink_to(os.environ["SIMULATED_CALLS"])
        for name in ("loops", "resets", "fills", "copies", "allocations"):
            (self.build / f"bench/bench_{name}").symlink_to(HERE / "fake_worker.py")
        self.environment = {
            **os.environ,
            "LD_LIBRARY_PATH": os.environ["SIMULATED_DRIVER"],
            "TMPDIR": str(self.build / "tmp"),
        }

    def output_of(self, line: str, status: int = 0) -> str:
        command, *words = line.split()
        program = [str(self.build / "bin" / command), *words]
        done = subprocess.run(program, env=self.environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(list((self.build / "tmp").iterdir()), [])
        return done.stdout

    def test_only_hooked_calls_reach_the_library(self) -> None:
        for way, seen in (("hooked", True), ("direct", False)):
            done = subprocess.run(
                [self.build / "bench/bench_calls"],
                input=f"copy {way} 5 0 1\n",
                env={**self.environment, "LD_PRELOAD": str(BUILD / "lib/libasyncfill.so")},
                capture_output=True,
                text=True,
                check=True,
            )
            self.assertEqual("uploads" in done.stderr, seen, done.stderr)

    def test_driver_calls_run_and_give_no_times(self) -> None:
        names = "calls contention streams:100-overlap live-allocations:1000 start-up:plain"
        path = self.build / "run.json"
        output = self.output_of(f"asyncfill-bench {names} --rounds 1 --turns 1 --json {path}")
        self.assertIn("Simulated GPU", output)
        self.assertNotIn("begin calls", output)
        rows = [row for group in json.loads(path.read_text())["groups"] for row in group["rows"]]
        self.assertEqual([row["cells"][2] for row in rows], [{"text": "ran"}] * 10)

    def test_a_worker_is_reached_through_mpirun(self) -> None:
        if not shutil.which("mpirun"):
            self.skipTest("there is no mpirun")
        # The upload's summary must show that the rank itself had the library.
        (self.build / "bench/bench_copies").unlink()
        script = self.build / "bench/bench_copies"
        calls = os.environ["SIMULATED_CALLS"]
        script.write_text(f"#!/bin/sh\nsed -u 's/.*/copy hooked 5 0 1/' | {calls}\n")
        script.chmod(0o755)
        output = self.output_of("asyncfill-bench copies:mpirun --rounds 3 --turns 1")
        self.assertIn("(`mpirun`)" + " | ran" * 5, output)

    def test_without_mpirun_only_its_row_is_skipped(self) -> None:
        (self.build / "bin/python3").symlink_to(sys.executable)
        self.environment["PATH"] = str(self.build / "bin")
        output = self.output_of("asyncfill-bench copies --only mpirun|memops --rounds 1", 77)
        self.assertIn("(`mpirun`)" + " | skipped" * 5, output)
        self.assertIn("(`sync-memops`)" + " | ran" * 5, output)

    def test_a_whole_process_is_timed_and_its_result_checked(self) -> None:
        program = self.build / "bench/bench_lone_copy"
        for result, status in (("7", 0), ("$1", 1)):
            program.write_text(f"#!/bin/sh\necho {result}\n")
            program.chmod(0o755)
            self.output_of("asyncfill-bench copies:process --rounds 1", status)

    def test_reports_are_made_from_real_records(self) -> None:
        if not (self.build / "bin/asyncfill").exists():
            self.skipTest("the command was not built")
        output = self.output_of("asyncfill-bench reports:ranks --rounds 1")
        self.assertIn("| 256 ranks | ran | ran | ran | ran | ran |", output)

    def test_accuracy_fails_if_another_call_is_on_top(self) -> None:
        if not (self.build / "bin/asyncfill").exists():
            self.skipTest("the command was not built")
        # It has a loop of this name too, but copies through the driver.
        (self.build / "bench/bench_loops").unlink()
        (self.build / "bench/bench_loops").symlink_to(os.environ["SIMULATED_CALLS"])
        output = self.output_of("asyncfill-diagnosis accuracy 1 copy", 1)
        self.assertRegex(
            output, r"\| `copy` \| (cuMemcpyHtoD\w*|none) \| ran \| ran \| ran \| ran \|"
        )

    def test_the_commands_of_the_first_release_work(self) -> None:
        for line, row in (
            ("asyncfill-bench --rounds 1 --only ^copy/safe ASYNCFILL_LOG=quiet", "(`copy`) | safe"),
            (f"asyncfill-resets {BUILD}/lib/libasyncfill.so --rounds 1", "| A kernel | ran"),
            ("asyncfill-scale --rounds 1 --turns 1 --only streams:10-", "| `safe` | 10 | ran"),
            ("asyncfill-fillbench batch --rounds 1", "| An allocation each | ran"),
            ("asyncfill-fillbench --every-type sizes --rounds 1", "for 72-byte elements"),
            ("asyncfill-diagnosis overhead 1", "| recording | | ran"),
        ):
            self.assertIn(row, self.output_of(line))
        self.output_of("asyncfill-diagnosis", 2)
        script = HERE.parents[1] / "frameworks/run.py"
        output = self.output_of(f"{sys.executable} {script} {self.build} nccl --benchmark", 77)
        self.assertIn("| NCCL | | collectives of one rank | skipped |", output)

    def test_the_recorder_is_measured_without_a_gpu(self) -> None:
        (self.build / "bench/bench_recorder").symlink_to(BUILD / "bench/bench_recorder")
        del self.environment["LD_LIBRARY_PATH"]
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        self.output_of("asyncfill-diagnosis overhead 1", 77)
        output = self.output_of("asyncfill-diagnosis cost 1")
        self.assertIn("No GPU. Host: ", output)
        self.assertRegex(output, r"\| A rewritten copy and a launch \| [+-]\d+ \|")
        if (self.build / "bin/asyncfill").exists():
            output = self.output_of("asyncfill-bench recorder-reports:ranks --rounds 1")
            self.assertRegex(output, r"\| 256 ranks( \| [\d.]+){5} \|")

    def test_pastes_whole_tables_only(self) -> None:
        run, page = self.build / "run.md", self.build / "page.md"
        block = "<!-- begin {0} -->\n{1}<!-- end {0} -->\n".format
        page.write_text("Prose.\n" + block("a", "") + block("b", "old\n"))
        run.write_text("<!-- begin b -->\ncut short\n")
        self.output_of(f"asyncfill-bench --paste {run} {page}", 2)
        run.write_text(block("a", "new\n") + run.read_text())
        self.output_of(f"asyncfill-bench --paste {run} {page}")
        self.assertEqual(page.read_text(), "Prose.\n" + block("a", "new\n") + block("b", "old\n"))

    def test_a_run_that_is_ended_keeps_its_output_and_leaves_nothing(self) -> None:
        journal = self.build / "journal"
        command = [f"{self.build}/bin/asyncfill-bench", "preloaded", "--seconds", "600"]
        environment = {**self.environment, "JOURNAL": str(journal)}
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, text=True
        ) as runner:
            while not journal.exists() and runner.poll() is None:
                time.sleep(0.01)
            runner.terminate()
            self.assertIn("| Work | Bare |", runner.communicate()[0])
        self.assertEqual(runner.returncode, 128 + signal.SIGTERM)
        pids = {line.split()[0] for line in journal.read_text().splitlines()}
        self.assertFalse([pid for pid in pids if Path("/proc", pid).exists()])
        self.assertEqual(list((self.build / "tmp").iterdir()), [])


if __name__ == "__main__":
    unittest.main()
