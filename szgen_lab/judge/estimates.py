"""Medians with intervals that assume nothing about the distribution."""

import math
import statistics
from collections.abc import Iterable

from szgen_lab.judge.result import Estimate


def estimate(samples: Iterable[float]) -> Estimate:
    """The interval drops k samples from each end, for the largest k with 2·P(Binomial(n, ½) ≤ k) ≤ 0.05."""
    ordered = sorted(samples)
    count, dropped = len(ordered), 0
    while 2 * sum(math.comb(count, below) for below in range(dropped + 2)) <= 0.05 * 2**count:
        dropped += 1
    return Estimate(statistics.median(ordered), ordered[dropped], ordered[-1 - dropped])


def ratio(numerators: Iterable[float], denominators: Iterable[float]) -> Estimate:
    """Taken round by round, so that what slows a whole round cancels."""
    return estimate(above / below for above, below in zip(numerators, denominators, strict=True))


def spread(value: Estimate) -> float:
    """The interval's longer arm, as a share of the median."""
    return max(value.high - value.median, value.median - value.low) / value.median
