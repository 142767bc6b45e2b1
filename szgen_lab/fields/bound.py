"""Error bounds, and how a relative one becomes absolute."""

import math
from dataclasses import dataclass

import numpy as np

from szgen_lab.errors import InputError
from szgen_lab.fields.field import Field

DEFAULT_REL = 1e-3
_SMALL_FILLS = (-99999.0, -32768.0, -32767.0, -9999.9, -9999.0, -999.9, -999.0, 9999.0, 32767.0, 99999.0)


@dataclass(frozen=True)
class ErrorBound:
    value: float = DEFAULT_REL
    relative: bool = True

    def __post_init__(self) -> None:
        if not 0 < self.value < math.inf:
            raise InputError(f"The error bound must be a finite number above 0, not {self.value}.")

    @classmethod
    def of(cls, rel: float | str | None = None, absolute: float | str | None = None) -> "ErrorBound":
        """Text is accepted because YAML and Papermill hand over `1e-3` as a string."""
        if rel is not None and absolute is not None:
            raise InputError("Give a relative or an absolute error bound, not both.")
        given = next((value for value in (absolute, rel) if value is not None), DEFAULT_REL)
        try:
            value = float(given)
        except ValueError as error:
            raise InputError(f"The error bound must be a number such as 1e-3, not '{given}'.") from error
        return cls(value, relative=absolute is None)

    def absolute_for(self, field: Field) -> float:
        if not self.relative:
            return self.value
        suspect = suspected_fill(field)
        if suspect is not None:
            raise InputError(
                f"{field.name} holds {suspect:.9g}, far from its other values, which would inflate a relative bound. "
                f"If it marks missing data, pass --fill {suspect:.9g}; if it is real, give the bound with --abs."
            )
        bound = self.value * field.value_range
        if bound == math.inf:
            raise InputError(f"The range of {field.name} overflows float64. Give the bound with --abs.")
        return bound or float(np.finfo(field.dtype).tiny)


def suspected_fill(field: Field) -> float | None:
    """An extreme that looks like an undeclared fill: huge and alone, or a usual sentinel well apart from the rest."""
    for extreme in field.extremes:
        is_sentinel = extreme in np.array(_SMALL_FILLS, field.dtype)
        if not is_sentinel and abs(extreme) < 1e9:
            continue
        others = (values[(values != extreme) & (values != -extreme)] for values in field.valid_blocks())
        largest = max((float(np.abs(values).max()) for values in others if values.size), default=math.inf)
        if abs(extreme) > largest * (2 if is_sentinel else 1000):
            return extreme
    return None
