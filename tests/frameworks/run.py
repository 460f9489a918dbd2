#!/usr/bin/env python3
"""Release 0.1's way to run the frameworks. It passes its arguments on to asyncfill-bench."""

import argparse
import os
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("build", help="the build folder")
parser.add_argument("names", nargs="*", default=["frameworks", "tools"])
parser.add_argument("--benchmark", action="store_true", help="run for long enough to give speeds")
parser.add_argument("--copies", default="4", help="timed processes for each mode")
parser.add_argument("--rounds", default="5", help="timed turns for each process")
given = parser.parse_intermixed_args()
sets, turns = (given.copies, given.rounds) if given.benchmark else ("1", "2")
runner = os.path.join(given.build, "bin/asyncfill-bench")
os.execv(sys.executable, [sys.executable, runner, *given.names, "--rounds", sets, "--turns", turns])
