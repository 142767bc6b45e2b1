"""A field: floating-point values, and which of them are valid."""

import functools
import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
VALUE_TYPES = ("float32", "float64")
_BLOCK_VALUES = 1 << 15


def blocks(count: int) -> Iterator[slice]:
    """Cuts a flat array into pieces whose temporaries stay in the cache."""
    return (slice(start, start + _BLOCK_VALUES) for start in range(0, count, _BLOCK_VALUES))


@dataclass(frozen=True, eq=False)
class Field:
    """`values` is float32 or float64, in C order and native byte order, with fill values left in place."""

    name: str
    values: Array
    fills: tuple[float, ...] = ()
    origin: str = "synthetic"

    @property
    def dtype(self) -> str:
        return self.values.dtype.name

    @property
    def volume(self) -> Array:
        """The values as kernels see them: (nz, ny, nx), with 2D as (ny, 1, nx) and 1D as (n, 1, 1)."""
        axes = [length for length in self.values.shape if length > 1] or [1]
        if len(axes) == 1:
            return self.values.reshape(axes[0], 1, 1)
        if len(axes) == 2:
            return self.values.reshape(axes[0], 1, axes[1])
        return self.values.reshape(-1, *axes[-2:])

    def is_valid(self, values: Array) -> Array:
        valid: Array = np.isfinite(values)
        for fill in self.fills:
            valid &= values != fill
        return valid

    def valid_blocks(self) -> Iterator[Array]:
        flat = self.values.reshape(-1)
        return (flat[block][self.is_valid(flat[block])] for block in blocks(flat.size))

    @functools.cached_property
    def extremes(self) -> tuple[float, float]:
        """The least and greatest valid value; zeros if there is none."""
        low, high = math.inf, -math.inf
        for values in self.valid_blocks():
            if values.size:
                low, high = min(low, float(values.min())), max(high, float(values.max()))
        return (low, high) if low <= high else (0.0, 0.0)

    @property
    def value_range(self) -> float:
        return self.extremes[1] - self.extremes[0]

    @functools.cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.values.reshape(-1).data).hexdigest()
