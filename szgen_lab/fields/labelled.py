"""An xarray variable's values. xarray's own decoding would turn fills into NaN, and may narrow packed integers."""

import contextlib
from collections.abc import Mapping

import numpy as np
import xarray as xr

from szgen_lab.errors import InputError
from szgen_lab.fields.field import Array
from szgen_lab.fields.limits import require_room

Groups = Mapping[str, xr.Dataset]
"""By their paths, from `/`."""

# What NetCDF puts where nothing was written. It needs no attribute, and is the same number in both types.
_DEFAULT_FILL = 9.969209968386869e36


def is_packed(variable: xr.Variable) -> bool:
    return "scale_factor" in variable.attrs or "add_offset" in variable.attrs


def read_values(name: str, variable: xr.Variable, given: tuple[float, ...] = ()) -> tuple[Array, tuple[float, ...]]:
    """The values, unpacked and with fills in place, and the fills. `given` are more, which may be packed."""
    if variable.dtype.kind not in "fiu":
        raise InputError(f"{name} holds {variable.dtype.name}, and a field is float32 or float64.")
    packing = _packing(name, variable) if is_packed(variable) else None
    dtype = np.result_type(variable.dtype, np.float32, *packing) if packing else variable.dtype
    require_room(name, variable.shape, dtype.itemsize)
    stored, fills = variable.to_numpy(), _declared_fills(variable)
    if stored.dtype.kind == "i" and str(variable.attrs.get("_Unsigned")).lower() == "true":
        fills = [fill % 2 ** (8 * stored.itemsize) if fill < 0 else fill for fill in fills]
        stored = stored.view(stored.dtype.str.replace("i", "u"))
    if stored.dtype.kind == "f":
        fills = _as_stored(stored, fills)
    if not packing:
        return stored, tuple(fills)
    return _unpacked(stored, dtype, packing, [*fills, *given])


def _packing(name: str, variable: xr.Variable) -> tuple[Array, Array]:
    scale = np.asarray(variable.attrs.get("scale_factor", np.float32(1)))
    offset = np.asarray(variable.attrs.get("add_offset", np.float32(0)))
    if any(one.size != 1 or one.dtype.kind not in "fiu" or not np.isfinite(one) for one in (scale, offset)):
        raise InputError(f"{name} is packed, but its scale_factor and add_offset are not one finite number each.")
    return scale.reshape(()), offset.reshape(())


def _declared_fills(variable: xr.Variable) -> list[float]:
    fills = []
    for key in ("_FillValue", "missing_value"):
        for fill in np.ravel(variable.attrs.get(key, [])):
            # Some writers give the number as text, and some a word such as "none".
            with contextlib.suppress(TypeError, ValueError):
                fills.append(float(fill))
    return fills


def _as_stored(values: Array, declared: list[float]) -> list[float]:
    """An attribute often has the other type than its data, and 1e20 is not the same number in both."""
    with np.errstate(over="ignore"):
        rounded = np.array(declared, np.float32)
        fills = np.array(declared, values.dtype).tolist()
        others = np.array([*rounded, *(float(str(fill)) for fill in rounded), _DEFAULT_FILL], values.dtype).tolist()
    fills += [fill for fill in dict.fromkeys(others) if fill not in fills and (values == fill).any()]
    return [fill for fill in dict.fromkeys(fills) if np.isfinite(fill)]


def _unpacked(
    stored: Array, dtype: np.dtype, packing: tuple[Array, Array], fills: list[float]
) -> tuple[Array, tuple[float, ...]]:
    values = stored.astype(dtype)
    with np.errstate(over="ignore"):
        values *= packing[0]
        values += packing[1]
    is_missing = np.isin(stored, fills)
    unpacked_fills = np.unique(values[is_missing])
    if (np.isin(values, unpacked_fills) & ~is_missing).any():
        # A fill was rounded to the same number as real data, which must stay valid.
        values[is_missing] = np.nan
        return values, ()
    return values, tuple(unpacked_fills.tolist())
