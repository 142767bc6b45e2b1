"""The timed input: the chosen problem enlarged beyond the caches, with new contents for every call."""

import numpy as np

from szgen_lab.fields import Array
from szgen_lab.judge.buffers import Buffer
from szgen_lab.judge.partition import split
from szgen_lab.kernels import Kernel, Problem, Variation

_MIN_TILE_VALUES = 1 << 16
_VALUES_PER_REPLACEMENT = 1 << 14


class Workload:
    """Copies of the data stacked along z. Each copy is rotated by a random number of rows, shifted where the
    kernel allows it, and has a few random values replaced, so that no call can be answered from memory."""

    def __init__(self, kernel: Kernel, problem: Problem, ranks: int, min_bytes: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._variation: Variation = kernel.oracle.variation(problem, rng)
        self._row_values = problem.data.shape[2]
        self._tile = self._enlarged_tile(problem.data.reshape(-1))
        plane_shape = problem.data.shape[1:]
        planes = max(len(problem.data), ranks, -(-min_bytes // problem.data[0].nbytes))
        self.whole = Buffer(problem.data.dtype.name, planes * problem.data[0].size, writable=False)
        self.problem = problem.with_data(self.whole.array.reshape(planes, *plane_shape))
        self.parts = split(kernel, self.problem, ranks)
        self.inputs = [self.whole] if ranks == 1 else [Buffer.holding(part.data) for part in self.parts]

    def refresh(self) -> None:
        values, tile = self.whole.array, self._tile
        for start in range(0, values.size, tile.size):
            copy = values[start : start + tile.size]
            cut = int(self._rng.integers(tile.size // self._row_values)) * self._row_values
            head, offset = tile[cut : cut + copy.size], self._rng.uniform(-1, 1) * self._variation.offset
            _copy(head, copy[: head.size], offset)
            _copy(tile[: copy.size - head.size], copy[head.size :], offset)
        self._replace(values, max(values.size // _VALUES_PER_REPLACEMENT, 16))
        if len(self.parts) > 1:
            for buffer, part in zip(self.inputs, self.parts, strict=True):
                buffer.array[:] = part.data.reshape(-1)

    def _enlarged_tile(self, values: Array) -> Array:
        copies = -(-_MIN_TILE_VALUES // values.size)
        if copies == 1:
            return values
        tile = np.tile(values, copies)
        starts = np.arange(copies) * values.size
        tile[starts + self._rng.integers(values.size, size=copies)] = self._rng.choice(self._variation.values, copies)
        return tile

    def _replace(self, values: Array, count: int) -> None:
        values[self._rng.integers(values.size, size=count)] = self._rng.choice(self._variation.values, count)


def _copy(source: Array, destination: Array, offset: float) -> None:
    if offset:
        with np.errstate(over="ignore", invalid="ignore"):
            np.add(source, offset, out=destination)
    else:
        destination[:] = source
