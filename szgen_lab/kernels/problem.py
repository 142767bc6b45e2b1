"""The inputs of one call."""

import dataclasses
from dataclasses import dataclass

from szgen_lab.fields import Array


@dataclass(frozen=True, eq=False)
class Problem:
    """`data` is the function's first input, shaped (nz, ny, nx): the one that ranks share out and timing enlarges."""

    name: str
    data: Array
    scalars: dict[str, float] = dataclasses.field(default_factory=dict)
    tables: dict[str, Array] = dataclasses.field(default_factory=dict)
    """Further inputs, of which every rank gets the whole."""

    def with_data(self, data: Array) -> "Problem":
        return dataclasses.replace(self, data=data)

    @property
    def arguments(self) -> dict[str, float]:
        """Every scalar that a prototype may name."""
        nz, ny, nx = self.data.shape
        sizes = {"n": self.data.size, "nz": nz, "ny": ny, "nx": nx, "capacity": 2 * self.data.nbytes + (64 << 10)}
        return {**sizes, **self.scalars}


@dataclass(frozen=True, eq=False)
class Variation:
    """How copies of a problem's data may differ and still be valid input."""

    values: Array
    """Any of these may replace any element."""
    offset: float = 0
    """A copy may be shifted by up to this much either way."""
