"""The part of a field that is kept to be looked at."""

from dataclasses import dataclass

from szgen_lab.errors import InputError
from szgen_lab.fields import Array, Field

_MOST_PER_SIDE = 512


@dataclass(frozen=True)
class Section:
    """One plane, thinned to at most 512 values a side. Of a 1D field, the middle 512 values as one row."""

    planes_shape: tuple[int, int, int]
    plane: int
    rows: range
    columns: range

    @classmethod
    def of(cls, field: Field, plane: int | None) -> "Section":
        nz, ny, nx = [1, 1, 1, *(length for length in field.volume.shape if length > 1)][-3:]
        if plane is not None and not 0 <= plane < nz:
            raise InputError(f"{field.name} has the planes 0 to {nz - 1}, and no plane {plane}.")
        rows, columns = (range(0, length, -(-length // _MOST_PER_SIDE)) for length in (ny, nx))
        if ny == 1:
            columns = range(nx)[max(nx - _MOST_PER_SIDE, 0) // 2 :][:_MOST_PER_SIDE]
        return cls((nz, ny, nx), nz // 2 if plane is None else plane, rows, columns)

    def cut(self, values: Array) -> Array:
        rows, columns = (slice(axis.start, axis.stop, axis.step) for axis in (self.rows, self.columns))
        return values.reshape(self.planes_shape)[self.plane, rows, columns].copy()

    def __str__(self) -> str:
        nz, ny, nx = self.planes_shape
        if ny == 1:
            return f"Values {self.columns[0]} to {self.columns[-1]} of {nx}"
        thinned = f", in steps of {self.rows.step}×{self.columns.step}" * (self.rows.step * self.columns.step > 1)
        return (f"Plane {self.plane} of {nz}" if nz > 1 else "The whole field") + thinned
