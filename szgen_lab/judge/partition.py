"""How a problem's data is shared among ranks."""

import itertools

import numpy as np

from szgen_lab.kernels import Kernel, Problem


def most_ranks(kernel: Kernel, problem: Problem) -> int:
    """No rank's part may be empty."""
    return int(problem.data.shape[0] if kernel.splits_by_plane else problem.data.size)


def split(kernel: Kernel, problem: Problem, ranks: int, rng: np.random.Generator | None = None) -> list[Problem]:
    """Views of the data in rank order: nearly equal, or cut at random if `rng` is given."""
    data = problem.data if kernel.splits_by_plane or ranks == 1 else problem.data.reshape(-1, 1, 1)
    if rng is None:
        cuts = [len(data) * rank // ranks for rank in range(1, ranks)]
    else:
        cuts = sorted(rng.choice(len(data) - 1, ranks - 1, replace=False) + 1)
    return [problem.with_data(data[start:end]) for start, end in itertools.pairwise([0, *cuts, len(data)])]
