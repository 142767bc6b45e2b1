"""Error bounds, and how a relative one becomes absolute."""

import math
from dataclasses import dataclass

import numpy as np

from szgen_lab.errors import InputError
from szgen_lab.fields.field import Field
from szgen_lab.fields.suspects import suspected_fills

DEFAULT_REL = 1e-3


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
                f"If it marks missing data, pass {_options(suspect)}; if it is real, give the bound with --abs."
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
        f"If it marks missing data, pass {_options(suspect)}.",
    )


def suspected_fill(field: Field) -> str | None:
    """What looks like an undeclared fill, in words: "1e+35", or "-9999.0 and -8888.0"."""
    return " and ".join(suspected_fills(field)) or None


def _options(suspect: str) -> str:
    return "--fill " + suspect.replace(" and ", " --fill ")
