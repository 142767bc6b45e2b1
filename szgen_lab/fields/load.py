"""One door for input data: a catalogue name, a file or an array becomes a `Field`."""

import dataclasses
import math
import os
import tokenize
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt

from szgen_lab.errors import InputError, choose
from szgen_lab.fields.catalogue import DEFAULT_FIELD, catalogue
from szgen_lab.fields.field import VALUE_TYPES, Array, Field
from szgen_lab.fields.limits import require_room
from szgen_lab.fields.raw import parse_dtype, parse_shape, read_raw, require_plausible_byte_order
from szgen_lab.resources import user_path

FieldSource = Field | Array | str | os.PathLike[str]


def load_field(
    data: FieldSource = DEFAULT_FIELD,
    *,
    var: str | None = None,
    shape: str | int | Sequence[int] | None = None,
    dtype: npt.DTypeLike | None = None,
    fill: float | Sequence[float] | None = None,
) -> Field:
    """`shape` and `dtype` describe a raw file. Elsewhere they reshape a flat array and convert without loss."""
    axes = None if shape is None else parse_shape(shape)
    value_type = None if dtype is None else parse_dtype(dtype)
    states_byte_order = isinstance(dtype, str) and dtype.strip().startswith(("<", ">"))
    field = _read(data, var, axes, value_type, states_byte_order)
    require_room(field.name, field.values.shape, (value_type or field.values.dtype).itemsize)
    values = _plain(field.name, _shaped(field.name, field.values, axes), value_type)
    fills = _fills(field, values.dtype, fill)
    if values is field.values and fills == field.fills:
        return field
    return dataclasses.replace(field, values=values, fills=fills)


def _read(
    data: FieldSource, var: str | None, shape: tuple[int, ...] | None, dtype: np.dtype | None, states_byte_order: bool
) -> Field:
    if var is not None:
        raise InputError("--var is for files with variables, and only .npy and raw files are read. Leave it out.")
    if isinstance(data, Field):
        return data
    if not isinstance(data, str | os.PathLike):
        return Field("array", np.asanyarray(data), origin="user's array")
    path = user_path(data)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"There is no file {path}.")
        return catalogue()[choose("field", str(data), catalogue())].load()
    is_npy = path.suffix.lower() == ".npy"
    try:
        values = _read_npy(path) if is_npy else read_raw(path, shape, dtype)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if not is_npy and not states_byte_order and values.dtype.isnative:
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


def _fills(field: Field, dtype: np.dtype, given: float | Sequence[float] | None) -> tuple[float, ...]:
    """Fills are compared in the type that they were stored in: 1e35 is not the same number in both."""
    stored = field.values.dtype if field.values.dtype.kind == "f" else dtype
    try:
        asked = np.atleast_1d([] if given is None else given).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"A fill value must be a number such as 1e35, not '{given}'.") from error
    with np.errstate(over="ignore"):
        # Data widened from float32 holds its fill as float32 rounded it.
        widened = [fill for fill in asked.astype(np.float32) if (field.values == fill).any()]
        fills = np.array([*field.fills, *asked, *widened], stored)
    return tuple(dict.fromkeys(fills[np.isfinite(fills)].tolist()))
