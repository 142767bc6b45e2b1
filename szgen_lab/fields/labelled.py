"""An xarray variable's values. xarray's own decoding would turn fills into NaN, and may narrow packed integers."""

import contextlib
from collections.abc import Mapping

import numpy as np
import xarray as xr

from szgen_lab.errors import InputError
from szgen_lab.fields.field import Array
from szgen_lab.fields.limits import require_room
from szgen_lab.fields.valid_range import MOST_MARKERS, outside_valid_range

Groups = Mapping[str, xr.Dataset]
"""By their paths, from `/`."""

# What NetCDF puts where nothing was written. It needs no attribute, and is the same number in both types.
_DEFAULT_FILL = 9.969209968386869e36
_DEFAULT_INTEGER_FILLS = {
    "i2": -32767,
    "u2": 2**16 - 1,
    "i4": 1 - 2**31,
    "u4": 2**32 - 1,
    "i8": 2 - 2**63,
    "u8": 2**64 - 2,
}
_PACKING_KEYS = ("scale_factor", "add_offset", "_FillValue", "_Unsigned")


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
    if not packing and (codes := _packed_again(name, variable)) is not None:
        return _without(stored, np.unique(stored[_is_missing(name, codes)]), _as_stored(stored, fills))
    fills += _default_integer_fill(variable)
    if stored.dtype.kind == "i" and str(variable.attrs.get("_Unsigned")).lower() == "true":
        fills = [fill % 2 ** (8 * stored.itemsize) if fill < 0 else fill for fill in fills]
        stored = stored.view(stored.dtype.str.replace("i", "u"))
    if stored.dtype.kind == "f":
        fills = _as_stored(stored, fills)
    if not packing:
        return _without(stored, outside_valid_range(name, variable, stored, None, fills), fills)
    fills += given
    values, unpacked_fills = _unpacked(stored, dtype, packing, fills)
    outside = outside_valid_range(name, variable, stored, packing, fills)
    if outside.size > MOST_MARKERS:
        values[np.isin(stored, outside)] = np.nan
    elif outside.size:
        return _unpacked(stored, dtype, packing, [*fills, *outside.tolist()])
    return values, unpacked_fills


def _without(values: Array, missing: Array, fills: list[float]) -> tuple[Array, tuple[float, ...]]:
    """A few distinct missing values are fills. More are masked, and so become NaN."""
    if missing.size > MOST_MARKERS:
        return np.ma.array(values, mask=np.isin(values, missing)), tuple(fills)
    return values, (*fills, *missing.tolist())


def _default_integer_fill(variable: xr.Variable) -> list[float]:
    """Bytes have none, and in integers that are only stored as signed it would lie amid the data."""
    fill = _DEFAULT_INTEGER_FILLS.get(variable.dtype.str[1:])
    if fill is None or "_FillValue" in variable.attrs or str(variable.attrs.get("_Unsigned")).lower() == "true":
        return []
    return [fill] if (variable.to_numpy() == fill).any() else []


def _packed_again(name: str, variable: xr.Variable) -> xr.Variable | None:
    """xarray unpacks without applying the default fill or the valid range, which are in packed units."""
    known = {key: variable.encoding[key] for key in _PACKING_KEYS if variable.encoding.get(key) is not None}
    dtype = np.dtype(variable.encoding.get("dtype", float))
    packed = xr.Variable(variable.dims, variable.data, {**variable.attrs, **known}, {"dtype": dtype})
    if not is_packed(packed) or dtype.kind not in "iu" or variable.dtype.kind != "f":
        return None
    scale, offset = _packing(name, packed)
    if str(known.get("_Unsigned")).lower() == "true":
        dtype = np.dtype(dtype.str.replace("i", "u"))
    with np.errstate(all="ignore"):
        codes = np.rint((variable.to_numpy().astype(float) - offset) / scale)
        if (codes < np.iinfo(dtype).min).any() or (codes > np.iinfo(dtype).max).any():
            return None  # Changed in place since it was unpacked.
        if np.isnan(codes).any():
            packed.attrs["missing_value"] = np.iinfo(dtype).min
        return packed.copy(data=np.nan_to_num(codes, nan=np.iinfo(dtype).min).astype(dtype))


def _is_missing(name: str, codes: xr.Variable) -> Array:
    stored, default = codes.to_numpy(), _default_integer_fill(codes)
    outside = outside_valid_range(name, codes, stored, _packing(name, codes), [*_declared_fills(codes), *default])
    return np.isin(stored, [*outside.tolist(), *default])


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
