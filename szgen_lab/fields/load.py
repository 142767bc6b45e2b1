"""One door for input data: a name, a file or an array becomes a `Field`."""

import dataclasses
import math
import os
import sys
import tokenize
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt

from szgen_lab.errors import InputError, choose
from szgen_lab.fields.catalogue import DEFAULT_FIELD, catalogue
from szgen_lab.fields.field import VALUE_TYPES, Array, Field
from szgen_lab.fields.formats import has_variables
from szgen_lab.fields.limits import require_room
from szgen_lab.fields.raw import (
    parse_dtype,
    parse_shape,
    read_raw,
    require_plausible_byte_order,
    require_plausible_width,
)
from szgen_lab.resources import user_path

FieldSource = Field | npt.ArrayLike | str | os.PathLike[str]
"""An array may be NumPy's, or xarray's DataArray, Dataset or DataTree."""


def load_field(
    data: FieldSource = DEFAULT_FIELD,
    *,
    var: str | None = None,
    shape: str | int | Sequence[int] | None = None,
    dtype: npt.DTypeLike | None = None,
    fill: float | Sequence[float] | None = None,
) -> Field:
    """`var` chooses among the fields of a NetCDF or HDF5 file, a Dataset or an SDRBench dataset.

    `shape` and `dtype` describe a raw file. Elsewhere they reshape a flat array and convert without loss.
    """
    axes = None if shape is None else parse_shape(shape)
    value_type = None if dtype is None else parse_dtype(dtype)
    states_byte_order = isinstance(dtype, str) and dtype.strip().startswith(("<", ">"))
    # Papermill hands over a name such as 631 as a number.
    hints = _Hints(None if var is None else str(var), axes, value_type, states_byte_order, _parse_fills(fill))
    field = _read(data, hints)
    # What is already read has had its check, and now takes some of the memory that was free then.
    item_bytes = (value_type or field.values.dtype).itemsize
    if item_bytes > field.values.itemsize or not field.values.size:
        require_room(field.name, field.values.shape, item_bytes)
    values = _plain(field.name, _shaped(field.name, field.values, axes), value_type)
    fills = _fills(field, values.dtype, hints.fills)
    if values is field.values and fills == field.fills:
        return field
    return dataclasses.replace(field, values=values, fills=fills)


@dataclasses.dataclass(frozen=True)
class _Hints:
    """What the user said about the data."""

    var: str | None
    shape: tuple[int, ...] | None
    dtype: np.dtype | None
    states_byte_order: bool
    fills: tuple[float, ...]

    def require_no_var(self, name: str) -> None:
        if self.var is not None:
            raise InputError(f"--var is for data with variables, such as NetCDF, and {name} has none. Leave it out.")


def _read(data: FieldSource, hints: _Hints) -> Field:
    if isinstance(data, Field):
        hints.require_no_var(data.name)
        return data
    if not isinstance(data, str | os.PathLike):
        return _read_object(data, hints)
    path = user_path(data)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return _read_name(data, hints)
    try:
        return _read_file(path, hints)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def _read_object(data: object, hints: _Hints) -> Field:
    # Whoever holds one of xarray's objects has imported it, and nobody else should wait for that.
    xr = sys.modules.get("xarray")
    if xr and isinstance(data, xr.DataArray | xr.Variable | xr.Dataset | xr.DataTree):
        from szgen_lab.fields.in_memory import from_xarray

        return from_xarray(data, hints.var, hints.fills)
    hints.require_no_var("an array")
    try:
        values = np.asanyarray(data)
    except ValueError as error:
        raise InputError(f"The data is not an array of numbers: {error}") from error
    require_room("array", values.shape, values.itemsize)
    return Field("array", values, origin="user's array")


def _read_name(data: str | os.PathLike[str], hints: _Hints) -> Field:
    name, path = os.fspath(data), user_path(data)
    if isinstance(data, str) and name not in catalogue():
        from szgen_lab.fields import sdr

        # A mistyped path into a folder such as nyx/ must not start a download.
        is_a_path = len(path.parts) > 1 and os.path.isdir(path.parts[0]) and path.suffix  # noqa: PTH112
        if sdr.names_a_dataset(name) and not is_a_path:
            return sdr.read_entry(sdr.find_entry(name, hints.var))
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no file {path}.")
    entry = catalogue()[choose("field", name, catalogue())]
    hints.require_no_var(entry.name)
    return entry.load()


def _read_file(path: Path, hints: _Hints) -> Field:
    is_npy = path.suffix.lower() == ".npy"
    if not is_npy and has_variables(path):
        from szgen_lab.fields.isolated import read_variable

        name, values, fills = read_variable(path, hints.var, hints.fills)
        return Field(f"{path.name}:{name}", values, fills, origin="user's file")
    hints.require_no_var(path.name)
    values = _read_npy(path) if is_npy else read_raw(path, hints.shape, hints.dtype)
    if not is_npy and not hints.states_byte_order and values.dtype.isnative:
        require_plausible_width(path.name, values)
        require_plausible_byte_order(path.name, values)
    return Field(path.name, values, origin="user's file")


def _read_npy(path: Path) -> Array:
    try:
        mapped: Array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError) as error:
        raise InputError(f"{path.name} is not a whole .npy array of numbers: {error}") from error
    require_room(path.name, mapped.shape, mapped.itemsize)
    return np.array(mapped, order="C")


def _shaped(name: str, values: Array, shape: tuple[int, ...] | None) -> Array:
    if shape is None or shape == values.shape:
        return values
    if values.ndim > 1 or values.size != math.prod(shape):
        raise InputError(f"{name} has the shape {values.shape}, not {shape}. Leave --shape out.")
    return values.reshape(shape)


def _plain(name: str, values: Array, dtype: np.dtype | None) -> Array:
    """C order, native byte order, and the type asked for."""
    if values.dtype.kind not in "fiu" or (dtype is None and values.dtype.name not in VALUE_TYPES):
        advice = " Pass --dtype float32 or float64 to convert it." if values.dtype.kind in "fiu" else ""
        raise InputError(f"{name} holds {values.dtype.name}, and a field is float32 or float64.{advice}")
    target = (values.dtype if dtype is None else dtype).name
    if isinstance(values, np.ma.MaskedArray):
        unmasked = _plain(name, values.filled(0), dtype)
        return np.ascontiguousarray(np.where(np.ma.getmaskarray(values), np.nan, unmasked))
    with np.errstate(over="ignore", invalid="ignore"):
        plain = np.ascontiguousarray(values, dtype=target)
        if target != values.dtype.name and not np.array_equal(plain.astype(values.dtype), values, equal_nan=True):
            raise InputError(f"{name} holds {values.dtype.name}, and {target} would change its values.")
    return plain


def _parse_fills(given: float | Sequence[float] | None) -> tuple[float, ...]:
    try:
        return tuple(np.ravel([] if given is None else given).astype(np.float64).tolist())
    except (TypeError, ValueError) as error:
        raise InputError(f"A fill value must be a number such as 1e35, not '{given}'.") from error


def _fills(field: Field, dtype: np.dtype, asked: tuple[float, ...]) -> tuple[float, ...]:
    """Fills are compared in the type that they were stored in: 1e35 is not the same number in both."""
    stored = field.values.dtype if field.values.dtype.kind == "f" else dtype
    with np.errstate(over="ignore"):
        # Data widened from float32 holds its fill as float32 rounded it.
        widened = [fill for fill in np.array(asked, np.float32) if (field.values == fill).any()]
        fills = np.array([*field.fills, *asked, *widened], stored)
    return tuple(dict.fromkeys(fills[np.isfinite(fills)].tolist()))
