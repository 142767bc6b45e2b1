import numpy as np

from szgen_lab.fields import Array
from szgen_lab.kernels import Problem, pipeline

problem = pipeline.problem
edge_cases = pipeline.edge_cases
variation = pipeline.variation

BLOCK = 128


def round_trip(problem: Problem) -> tuple[int, Array]:
    """The size in bytes of the reference's stream, and the values that come back from it."""
    values = problem.data.reshape(-1)
    # Repeats of the last value move no extreme and take no byte.
    rows = np.pad(values, (0, -values.size % BLOCK), mode="edge").reshape(-1, BLOCK)
    with np.errstate(all="ignore"):
        limit = np.nextafter(values.dtype.type(problem.scalars["eb"]), values.dtype.type(0))
        low, high = rows.min(axis=1, keepdims=True), rows.max(axis=1, keepdims=True)
        midpoints = low + (high - low) / 2
        radii = np.abs(np.maximum(high - midpoints, midpoints - low))[:, 0]
        dropped, words, restored = _shortened(rows, midpoints, radii, limit)
    is_constant = radii <= limit

    changes = words ^ np.pad(words[:, :-1], ((0, 0), (1, 0)))
    needed = sum(changes >> 8 * byte != 0 for byte in range(values.itemsize))
    stored = np.where(changes == 0, 0, np.maximum(needed, values.itemsize - dropped[:, None] // 8 - 2))
    counts = np.minimum(values.size - BLOCK * np.arange(len(rows)), BLOCK)
    block_bytes = 1 + values.itemsize + np.where(is_constant, 0, (counts + 3) // 4 + stored.sum(axis=1))
    return int(block_bytes.sum()), np.where(is_constant[:, None], midpoints, restored).reshape(-1)[: values.size]


def _shortened(rows: Array, midpoints: Array, radii: Array, limit: Array) -> tuple[Array, Array, Array]:
    """How many mantissa bits each block drops, the bits that it keeps, and the values that they stand for."""
    word, mantissa_bits = np.dtype(f"u{rows.itemsize}"), np.finfo(rows.dtype).nmant
    excess = (radii.view(word) >> mantissa_bits).astype(int) - int(limit.view(word) >> mantissa_bits)
    dropped = np.where(np.isfinite(radii), np.clip(mantissa_bits + 1 - excess, 0, mantissa_bits), 0)
    words, restored = rows.view(word).copy(), rows.copy()
    for drop in range(mantissa_bits, 0, -1):
        tried = np.flatnonzero(dropped == drop)
        kept = ((rows[tried] - midpoints[tried]).view(word) + (1 << drop - 1)) >> drop
        rebuilt = (kept << drop).view(rows.dtype) + midpoints[tried]
        holds = (np.abs(rebuilt - rows[tried]) <= limit).all(axis=1)
        words[tried[holds]], restored[tried[holds]] = kept[holds], rebuilt[holds]
        dropped[tried[~holds]] -= 1
    return dropped, words, restored
