import numpy as np

from szgen_lab.fields import Array
from szgen_lab.kernels import Problem, pipeline

problem = pipeline.problem
edge_cases = pipeline.edge_cases
variation = pipeline.variation


def round_trip(problem: Problem) -> tuple[int, Array]:
    """The size in bytes of the reference's stream, and the values that come back from it."""
    values = problem.data.reshape(-1)
    codes, missed, restored = pipeline.strictly_quantized(values, problem.scalars["eb"])
    starts = np.arange(0, values.size, 32)
    widths = np.frexp(np.maximum.reduceat(np.abs(np.diff(codes, prepend=0)), starts))[1]
    misses = np.add.reduceat(missed, starts)
    block_bytes = 1 + 4 * (widths + (widths > 0) + (misses > 0)) + misses * values.itemsize
    return 8 + int(block_bytes.sum()), restored
