"""Turns in one set share their processes' address layouts, so the set is the unit of evidence."""

from __future__ import annotations

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

RESAMPLES = 500
LEAST_SETS = 3  # for an interval


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float | None  # half of the 95% interval
    sets: int


def trimmed_mean(values: Sequence[float]) -> float:
    """Without the highest and the lowest tenth, where a disturbed set ends up."""
    cut = len(values) // 10
    return statistics.fmean(sorted(values)[cut : len(values) - cut])


def student_975(freedom: int) -> float:
    """The quantile of Student's t, to within 0.5%."""
    return {2: 4.303, 3: 3.182, 4: 2.776}.get(freedom, 1.96 + 2.4 / freedom + 3 / freedom**2)


def estimate(sets: Sequence[Sequence[float]]) -> Estimate:
    """Takes each set's turns. The bootstrap's own quantiles would be too narrow for few sets."""
    medians = [statistics.median(turns) for turns in sets]
    count = len(medians)
    if count < LEAST_SETS:
        return Estimate(trimmed_mean(medians), None, count)
    draw = random.Random(0).choices
    resampled = [trimmed_mean(draw(medians, k=count)) for _ in range(RESAMPLES)]
    error = statistics.pstdev(resampled) * math.sqrt(count / (count - 1))
    return Estimate(trimmed_mean(medians), student_975(count - 1) * error, count)
