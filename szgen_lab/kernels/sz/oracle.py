import heapq

import numpy as np

from szgen_lab.fields import Array
from szgen_lab.kernels import Problem, pipeline
from szgen_lab.kernels.codes import lorenzo_residuals

problem = pipeline.problem
edge_cases = pipeline.edge_cases
variation = pipeline.variation


def round_trip(problem: Problem) -> tuple[int, Array]:
    """The size in bytes of the reference's stream, and the values that come back from it."""
    values = problem.data.reshape(-1)
    codes, missed, restored = pipeline.strictly_quantized(values, problem.scalars["eb"])
    residuals = lorenzo_residuals(codes.astype(np.int64).reshape(problem.data.shape)).reshape(-1)
    outlying = np.abs(residuals) > 511
    counts = np.unique(2 * np.where(outlying, 512, residuals) + missed, return_counts=True)[1].tolist()
    bits = 80 + 24 * len(counts) + _huffman_bits(counts) + 32 * outlying.sum() + 8 * values.itemsize * missed.sum()
    size = int(bits + 7) // 8
    return (size, restored) if size < values.nbytes else (values.nbytes, values)


def _huffman_bits(counts: list[int]) -> int:
    """Every join adds one bit to all the symbols beneath it."""
    bits, heap = counts[0] if len(counts) == 1 else 0, sorted(counts)
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        bits += joined
        heapq.heappush(heap, joined)
    return bits
