"""What the judge cannot see of the tuned `sz`."""

import numpy as np
import pytest

import szgen_lab as lab

UNTIMED = {"timed": False, "curve": False}


def test_runs_of_zeros_take_far_less_than_a_bit_each():
    steps = np.repeat(np.float32([1, 2, 3, 4]), 50_000).reshape(20, 100, 100)
    assert lab.check("tuned", "sz", data=steps, options=lab.JudgeOptions(**UNTIMED)).ratio > 300


@pytest.mark.parametrize("scales", [(1, 1), (0, 1), (1e-2, 1)], ids=["alike", "one is empty", "one is gentle"])
def test_unlike_ranks_do_not_lose_by_the_shared_codebook(scales):
    noise = np.random.default_rng(1).standard_normal((2, 20, 50, 50)) * np.reshape(scales, (2, 1, 1, 1))
    result = lab.check("tuned", "sz", "mpi", data=noise, absolute=0.02, options=lab.JudgeOptions(ranks=2, **UNTIMED))
    ratios = {point.program: point.ratio for point in result.curve}
    assert result.verdict == "ok" and ratios["candidate"] > 0.94 * ratios["reference"], result.reason
