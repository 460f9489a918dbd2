"""The commands of release 0.1, which are links to the runner."""

from __future__ import annotations

import sys

FILL_SECTIONS = ("large", "sizes", "batch", "preloaded")
DIAGNOSIS_PARTS = {
    "overhead": ["launches", "copy-empty:recording", "--only=/recording$"],
    "accuracy": ["accuracy"],
    "cost": ["recorder-cost"],
    "scale": ["recorder-reports"],
}


def fillbench(words: list[str]) -> list[str]:
    every_type = "--every-type" in words
    words = [word for word in words if word != "--every-type"]
    if not set(words) & set(FILL_SECTIONS):
        words += FILL_SECTIONS
    if "sizes" in words:
        words += ["types", "every-type"] if every_type else ["types"]
    return [*words, "--targets"]


def diagnosis(words: list[str]) -> list[str]:
    if not words or words[0] not in DIAGNOSIS_PARTS:
        usage = f"usage: asyncfill-diagnosis {'|'.join(DIAGNOSIS_PARTS)} [ROUNDS [LOOP...]]"
        print(usage, file=sys.stderr)
        sys.exit(2)
    loops = [f"accuracy:{loop}" for loop in words[2:] if words[0] == "accuracy"]
    return (loops or DIAGNOSIS_PARTS[words[0]]) + [f"--rounds={count}" for count in words[1:2]]


def translate(command: str, words: list[str]) -> list[str]:
    if command == "asyncfill-resets":
        return ["resets", *(["--library"] if words and words[0][:1] != "-" else []), *words]
    if command == "asyncfill-scale":
        return ["scale", *words]
    if command == "asyncfill-fillbench":
        return fillbench(words)
    if command == "asyncfill-diagnosis":
        return diagnosis(words)
    return words
