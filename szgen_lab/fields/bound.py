"""Error bounds, and how a relative one becomes absolute."""

import math
from dataclasses import dataclass

import numpy as np

from szgen_lab.errors import InputError
from szgen_lab.fields.field import Field

DEFAULT_REL = 1e-3
_NINES = (99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999)
_SENTINELS = np.array([*_NINES, *(-nines for nines in _NINES), -99, -32768, -32767, 32767, 65535], np.float32)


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
        except (TypeError, ValueError) as error:
            raise InputError(f"The error bound must be a number such as 1e-3, not '{given}'.") from error
        return cls(value, relative=absolute is None)

    def absolute_for(self, field: Field) -> float:
        if not self.relative:
            return self.value
        if suspect := suspected_fill(field):
            raise InputError(
                f"{field.name} holds {suspect}, far from its other values, which would inflate a relative bound. "
                f"If it marks missing data, pass --fill {suspect}; if it is real, give the bound with --abs."
            )
        bound = self.value * field.value_range
        if bound == math.inf:
            raise InputError(f"The range of {field.name} overflows float64. Give the bound with --abs.")
        return bound or float(np.finfo(field.dtype).tiny)


def fill_warnings(field: Field) -> tuple[str, ...]:
    """An absolute bound is unharmed by an undeclared fill, but the range is not, and PSNR is taken from that."""
    if not (suspect := suspected_fill(field)):
        return ()
    return (
        f"{field.name} holds {suspect}, far from its other values, and it counts as data in the range and the PSNR. "
        f"If it marks missing data, pass --fill {suspect}.",
    )


def suspected_fill(field: Field) -> str | None:
    """An extreme that looks like an undeclared fill: huge and alone, or a usual sentinel well apart from the rest.

    It is spelled with the digits that `--fill` needs to match it.
    """
    for extreme in field.extremes:
        is_huge = abs(extreme) >= 1e9
        if not is_huge and np.float32(extreme) not in _SENTINELS:
            continue
        others = (values[np.abs(values) != abs(extreme)] for values in field.valid_blocks())
        ends = [float(end) for values in others if values.size for end in (values.min(), values.max())]
        if not ends:
            continue
        low, high = min(ends), max(ends)
        gap = max(low - extreme, extreme - high)
        if abs(extreme) > 1000 * max(-low, high) if is_huge else gap > (high - low) / 2:
            return str(field.values.dtype.type(extreme))
    return None
