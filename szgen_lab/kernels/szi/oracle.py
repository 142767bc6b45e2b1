import heapq
import itertools
import math
from collections.abc import Iterator

import numpy as np

from szgen_lab.fields import Array
from szgen_lab.kernels import Problem, pipeline

problem = pipeline.problem
edge_cases = pipeline.edge_cases
variation = pipeline.variation

TILE_VALUES = 300_000
CODE_LIMIT = 2**29
SCATTER = (0x8CB92BA7, 0xABC98389, 0xD1B54A33)


def round_trip(problem: Problem) -> tuple[int, Array]:
    """The size in bytes of the reference's stream, and the values that come back from it."""
    values = problem.data
    eb = min(float(problem.scalars["eb"]), float(np.finfo(values.dtype).max) / 16)
    restored, bits = np.empty_like(values), 64
    with np.errstate(all="ignore"):
        for tile in _tiles(values.shape):
            tile_bits, restored[tile] = _tile_round_trip(values[tile], eb)
            bits += tile_bits
    return -(-bits // 8), restored.reshape(-1)


def _tiles(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    sides = [2, 2, 2]
    for axis in (2, 1, 0) * 20:
        grown = [2 * side - 1 if k == axis else side for k, side in enumerate(sides)]
        if math.prod(map(min, grown, shape)) <= TILE_VALUES:
            sides = grown
    cuts = ([slice(at, at + side) for at in range(0, size, side)] for size, side in zip(shape, sides, strict=True))
    return itertools.product(*cuts)


def _tile_round_trip(values: Array, eb: float) -> tuple[int, Array]:
    candidates = np.append(np.finfo(values.dtype).max, values)
    anchor = candidates[np.nanargmin(np.abs(candidates))]
    codes: list[Array] = []
    rebuilt = _rebuilt_grid(values, anchor, eb, 0, codes)
    bits = 8 * values.itemsize + 3 * (len(codes) - 1) + _integer_bits(np.concatenate(codes, axis=None)) + 1

    missed = ~(np.abs(rebuilt - values) < values.dtype.type(eb))
    if missed.any():
        patterns = values[missed].view(f"i{values.itemsize}")
        is_new = patterns != np.append(0, patterns[:-1])
        kinds = np.zeros(values.shape, np.int64)
        kinds[missed] = np.where(is_new, 1, 2)
        bits += _integer_bits(np.diff(kinds.reshape(-1), prepend=0)) + 8 * values.itemsize * int(is_new.sum())
    return bits, np.where(missed, values, rebuilt)


def _rebuilt_grid(grid: Array, anchor: Array, eb: float, level: int, codes: list[Array]) -> Array:
    """Appends the codes of this grid's passes to `codes`, coarsest first."""
    if grid.size == 1:
        return _quantized(grid, np.full_like(grid, anchor), eb, level, codes)
    choices = [(axis, cubic) for axis in range(3) if grid.shape[axis] > 1 for cubic in (False, True)]
    axis, cubic = min(choices, key=lambda choice: _sampled_cost(grid, choice[0], choice[1], anchor, eb))
    even, odd = ((slice(None),) * axis + (slice(start, None, 2),) for start in (0, 1))
    rebuilt = np.empty_like(grid)
    rebuilt[even] = _rebuilt_grid(grid[even], anchor, eb, level + 1, codes)
    rebuilt[odd] = _quantized(grid[odd], _predictions(rebuilt, axis, cubic), eb, level, codes)
    return rebuilt


def _predictions(grid: Array, axis: int, cubic: bool) -> Array:
    """Of the odd points along an axis, from the even ones."""
    lines = np.moveaxis(grid, axis, 0)
    even = lines[::2]
    sums = even[:-1] + even[1:]
    if cubic and len(even) > 2:
        bends = (even[:-2] - even[1:-1]) - (even[1:-1] - even[2:])
        sums -= (np.concatenate([bends[:1], bends]) + np.concatenate([bends, bends[-1:]])) / 8
    return np.moveaxis(np.concatenate([sums / 2, even[-1:]])[: len(lines) // 2], 0, axis)


def _sampled_cost(grid: Array, axis: int, cubic: bool, anchor: Array, eb: float) -> float:
    odd = grid[(slice(None),) * axis + (slice(1, None, 2),)]
    samples = np.arange(1, 33 + grid.size // 512)
    at = tuple(samples * factor % 2**32 * size >> 32 for factor, size in zip(SCATTER, odd.shape, strict=True))
    errors = np.abs(odd[at] - _predictions(grid, axis, cubic)[at]).astype(np.float64) / eb
    errors = errors[(errors < CODE_LIMIT) & (np.abs(odd[at] - anchor).astype(np.float64) < CODE_LIMIT * eb)]
    return float((1 + errors).astype(np.float32).view(np.int32).mean()) if errors.size else math.inf


def _quantized(values: Array, predictions: Array, eb: float, level: int, codes: list[Array]) -> Array:
    bound = values.dtype.type(eb * min(max(14 - level, 6), 12) / 12)
    step = 2 * bound - np.fmin(np.abs(predictions) * np.finfo(values.dtype).eps, bound)
    steps = np.rint((values - predictions) / step)
    hit = (np.abs(steps) < CODE_LIMIT) & (np.abs(predictions + steps * step - values) < values.dtype.type(eb))
    steps[~hit] = 0
    codes.append(steps.astype(np.int64))
    rebuilt: Array = predictions + steps * step
    return rebuilt


def _integer_bits(integers: Array) -> int:
    folded = np.abs(2 * integers) - (integers < 0)
    rest = np.where(folded < 128, 0, np.frexp(folded)[1] - 3)
    return int(rest.sum()) + _sparse_bits(np.where(rest, 128 + 4 * (rest - 5) + (folded >> rest) % 4, folded), 2)


def _sparse_bits(symbols: Array, levels: int) -> int:
    marked = symbols != 0
    if not levels or 2 * marked.sum() >= symbols.size:
        return 1 + _huffman_bits(symbols)
    return 1 + _sparse_bits(np.packbits(marked), levels - 1) + 32 + _huffman_bits(symbols[marked])


def _huffman_bits(symbols: Array) -> int:
    """The codebook and the codes. Their total length is the sum of the weights of the tree's inner nodes."""
    weights = sorted(int(count) for count in np.bincount(symbols) if count)
    bits = 256 + 5 * len(weights) + (symbols.size if len(weights) == 1 else 0)
    while len(weights) > 1:
        merged = heapq.heappop(weights) + heapq.heappop(weights)
        heapq.heappush(weights, merged)
        bits += merged
    return bits
