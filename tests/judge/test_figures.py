"""From timed calls to figures, on made-up clocks."""

import itertools

import pytest

from szgen_lab.judge.estimates import estimate
from szgen_lab.judge.figures import with_figures
from szgen_lab.judge.result import Result
from szgen_lab.judge.timing import Rounds
from szgen_lab.judge.worker import Call

GB = 10**9


def figures(candidate, ranks=1, threads=1, tuned=(1,) * 6, span=None):
    rounds = Rounds(4 * GB, moved_bytes=8 * GB)
    steady = {"memcpy": 0.8, "streaming copy": 0.5, "reference": 8}
    for name, seconds in steady.items():
        rounds.calls[name, 0] = [Call((0,), (seconds,), seconds, seconds)] * len(candidate)
    rounds.calls["tuned", 0] = [Call((0,), (seconds,), seconds, seconds) for seconds in tuned]
    rounds.calls["candidate", 0] = [
        Call((0,) * len(own), own, observed, span or max(own)) for own, observed in candidate
    ]
    return with_figures(Result("ok", "", "k", "t", 1, (1,), ranks=ranks, threads=threads), rounds, False)


def test_the_figures_follow_their_formulas():
    result = figures([((2,), 2)] * 6)
    assert (result.gb_per_s, result.speedup, result.share_of_tuned, result.share_of_bandwidth) == (2, 4, 0.5, 0.25)
    assert (result.timing, result.noisy, result.warnings) == ("measured", False, ())


def test_the_slowest_rank_counts():
    result = figures([((1, 2), 2)] * 6, ranks=2)
    assert (result.speedup, result.slowest_rank) == (4, 1)


def test_ranks_that_take_turns_add_up():
    assert figures([((1, 1), 1)] * 6, ranks=2, span=2).speedup == 4


def test_a_clock_that_runs_slow_gains_nothing():
    assert figures([((1,), 2)] * 6).speedup == 4


def test_scattered_times_are_called_noisy():
    result = figures([((seconds,), seconds) for seconds in (2, 2, 2, 2, 2, 2.2)])
    assert result.noisy and "noisy" in result.warnings[0]
    assert result.speedup_interval == (8 / 2.2, 4)


def test_a_disturbed_tuned_kernel_is_noise_too():
    result = figures([((2,), 2)] * 6, tuned=(1, 1, 1, 1, 1, 1.5))
    assert result.noisy and result.share_of_tuned_interval == (0.5, 0.75)


def test_more_workers_than_cpus_are_called_noisy():
    assert figures([((2,), 2)] * 6, threads=10_000).noisy


@pytest.mark.parametrize("count", range(6, 16))
def test_the_interval_is_the_narrowest_that_covers_the_median_95_times_in_100(count):
    def coverage(dropped):
        sides = list(itertools.product((0, 1), repeat=count))
        return sum(dropped < sum(above) < count - dropped for above in sides) / len(sides)

    found = estimate(range(count))
    assert found.high == count - 1 - found.low
    assert coverage(found.low) >= 0.95 > coverage(found.low + 1)
