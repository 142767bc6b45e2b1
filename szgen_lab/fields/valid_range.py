"""Which values a variable's `valid_range`, `valid_min` and `valid_max` rule out."""

import numpy as np
import xarray as xr

from szgen_lab.errors import InputError
from szgen_lab.fields.field import Array

MOST_MARKERS = 8
"""More distinct values than these are not marks for missing data."""


def outside_valid_range(
    name: str, variable: xr.Variable, stored: Array, packing: tuple[Array, Array] | None, fills: list[float]
) -> Array:
    """The distinct stored values that are ruled out, other than `fills`."""
    limits = _limits(variable, stored.dtype)
    if not limits:
        return np.empty(0, stored.dtype)
    low, high = float(limits.get("valid_min", -np.inf)), float(limits.get("valid_max", np.inf))
    data = stored[np.isfinite(stored) & ~np.isin(stored, fills)]
    outside = (data < low) | (data > high)

    def refusal(reason: str) -> InputError:
        return InputError(
            f"{name} declares a valid range of {low:g} to {high:g}, but {reason}. Correct or remove valid_range, "
            "valid_min and valid_max, or mask the values yourself and pass a NumPy array or a .npy file."
        )

    if packing and stored.dtype.kind != "f":
        far_outside = _far_outside(data * float(packing[0]) + float(packing[1]), low, high, abs(float(packing[0])))
        fits_packed = not outside.all() and np.unique(data[outside]).size <= MOST_MARKERS
        if any(limit.dtype.kind == "f" for limit in limits.values()):
            # Against the conventions, NCEP and others give it unpacked, and so in floating point.
            could_be_packed = fits_packed and all(float(limit).is_integer() for limit in limits.values())
            is_unclear = could_be_packed and (outside & ~far_outside).any() and not far_outside.all()
            outside = outside if could_be_packed and far_outside.all() else far_outside
        else:
            is_unclear = not fits_packed and outside.mean() > far_outside.mean() + 0.1 if data.size else False
        if is_unclear:
            raise refusal("it is unclear whether that is in packed or unpacked units")
    if data.size and outside.all():
        raise refusal("none of its values is in it")
    if outside.any() and "dtype" not in variable.encoding:
        raise refusal("it has values outside it, and xarray keeps attributes through arithmetic")
    return np.unique(data[outside])


def _limits(variable: xr.Variable, dtype: np.dtype) -> dict[str, Array]:
    """As in netCDF4-python, `valid_range` comes first, and what is not a number is passed over."""
    keys = ("valid_min", "valid_max")
    both = np.ravel(variable.attrs.get("valid_range", []))
    given = both if both.size == 2 else [variable.attrs.get(key) for key in keys]
    limits = {}
    for key, limit in zip(keys, map(np.asarray, given), strict=True):
        if limit.size == 1 and limit.dtype.kind in "fiu" and not np.isnan(limit):
            is_unsigned = (limit.dtype.kind, dtype.kind) == ("i", "u") and "_Unsigned" in variable.attrs
            converts = dtype.kind == "f" or (is_unsigned and limit.itemsize == dtype.itemsize)
            with np.errstate(over="ignore"):
                limits[key] = limit.reshape(()).astype(dtype if converts else limit.dtype)
    return limits


def _far_outside(values: Array, low: float, high: float, step: float) -> Array:
    """A range in unpacked units is a rough one: real values overshoot it, as humidity does 100%."""
    inside = values[(values >= low) & (values <= high)]
    slack = step + (float(np.ptp(inside)) / 2 if inside.size else 0)
    return (values < low - slack) | (values > high + slack)
