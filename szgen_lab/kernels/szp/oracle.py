import numpy as np

from szgen_lab.fields import Array
from szgen_lab.kernels import Problem, pipeline

problem = pipeline.problem
edge_cases = pipeline.edge_cases
variation = pipeline.variation


def round_trip(problem: Problem) -> tuple[int, Array]:
    """The size in bytes of the reference's stream, and the values that come back from it."""
    values, eb = problem.data.reshape(-1), np.float64(problem.scalars["eb"])
    with np.errstate(all="ignore"):
        nearest = np.rint(values * (1 / (2 * eb)))
        has_code = np.abs(nearest) < 2**27
        latest_with_code = np.maximum.accumulate(np.where(has_code, np.arange(1, values.size + 1), 0))
        codes = np.concatenate([[0], nearest])[latest_with_code]
        rebuilt = (codes * (2 * eb)).astype(values.dtype)
        missed = ~(np.abs(rebuilt.astype(np.float64) - values) <= eb)

    starts = np.arange(0, values.size, 32)
    widths = np.frexp(np.maximum.reduceat(np.abs(np.diff(codes, prepend=0)), starts))[1]
    misses = np.add.reduceat(missed, starts)
    block_bytes = 1 + 4 * (widths + (widths > 0) + (misses > 0)) + misses * values.itemsize
    return 8 + int(block_bytes.sum()), np.where(missed, values, rebuilt)
