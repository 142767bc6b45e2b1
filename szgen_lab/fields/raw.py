"""Headerless binary files, whose shape and type the user supplies."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt

from szgen_lab.errors import InputError
from szgen_lab.fields.field import Array
from szgen_lab.fields.limits import require_room

_SUFFIX_TYPES = {".f32": "float32", ".f64": "float64", ".d64": "float64"}
_TYPE_NAMES = {"f32": "float32", "float": "float32", "f64": "float64", "d64": "float64"}


def parse_dtype(name: npt.DTypeLike) -> np.dtype:
    """`float` is C's here, not Python's. `>f4` and `>f8` name big-endian values."""
    text = name.strip().lower() if isinstance(name, str) else np.dtype(name).str
    try:
        dtype = np.dtype(_TYPE_NAMES.get(text, text))
    except (TypeError, ValueError, SyntaxError):
        dtype = np.dtype(bool)
    if dtype.name not in ("float32", "float64"):
        raise InputError(f"The type must be float32 or float64 (big-endian: >f4 or >f8), not '{name}'.")
    return dtype


def parse_shape(shape: str | int | Sequence[int]) -> tuple[int, ...]:
    parts = re.split(r"\s*[x×*,\s]\s*", str(shape).lower().strip("()[], "))
    if isinstance(shape, tuple | list):
        parts = [str(length) for length in shape]
    if not parts or not all(part.isdecimal() and int(part) > 0 for part in parts):
        raise InputError(f"The shape must be sizes of 1 or more, slowest axis first, like 100x500x500; not '{shape}'.")
    return tuple(int(part) for part in parts)


def read_raw(path: Path, shape: tuple[int, ...] | None, dtype: np.dtype | None) -> Array:
    implied = _SUFFIX_TYPES.get(path.suffix.lower())
    if dtype is None:
        if implied is None:
            raise InputError(
                f"{path.name} is not NetCDF, HDF5 or .npy, so it is read as raw values with no header. If it is that, "
                "pass --dtype float32 or float64. Save any other format as .npy first."
            )
        dtype = np.dtype(implied)
    file_bytes = path.stat().st_size
    if not file_bytes:
        raise InputError(f"{path.name} is empty.")
    if shape is None:
        raise InputError(
            f"{path.name} is a raw file of {file_bytes // dtype.itemsize} {dtype.name} values and does not say its "
            "shape. Pass --shape, slowest axis first, such as --shape 100x500x500."
        )
    needed_bytes = math.prod(shape) * dtype.itemsize
    if needed_bytes != file_bytes:
        other = {2 * needed_bytes: "float64", needed_bytes // 2: "float32"}.get(file_bytes, dtype.name)
        raise InputError(
            f"{path.name} has {file_bytes} bytes, but {'x'.join(map(str, shape))} {dtype.name} values take "
            f"{needed_bytes} bytes." + (f" That shape fits it as {other}." if other != dtype.name else "")
        )
    if implied not in (None, dtype.name):
        raise InputError(f"{path.name} is named as {implied} but was asked for as {dtype.name}. Correct one of them.")
    require_room(path.name, shape, dtype.itemsize)
    return np.fromfile(path, dtype).reshape(shape)


def require_plausible_byte_order(name: str, values: Array) -> None:
    """Values read in the wrong byte order are still numbers, and would give a believable ratio and PSNR."""
    sample = np.ascontiguousarray(values.reshape(-1)[:: values.size // 4096 + 1])
    if _looks_scrambled(sample) and not _looks_scrambled(sample.byteswap()):
        code = f"f{values.itemsize}"
        raise InputError(
            f"{name} looks big-endian: as little-endian, its values are subnormal or scattered over the type's whole "
            f"range. Pass --dtype '>{code}', or --dtype '<{code}' if it is little-endian."
        )


def _looks_scrambled(sample: Array) -> bool:
    """A swapped value takes its exponent from the end of its mantissa, which is noise or zero."""
    magnitudes = np.unique(np.abs(sample[np.isfinite(sample)]))
    if magnitudes.size < 16:
        return False
    low, middle, high = (float(magnitudes[magnitudes.size * quarter // 4]) for quarter in (1, 2, 3))
    return middle < float(np.finfo(sample.dtype).tiny) or high > low * 2.0**80


def require_plausible_width(name: str, values: Array) -> None:
    """A float64 file also has the size of twice as many float32 values."""
    if values.itemsize == 4 and values.size % 2 == 0 and _looks_like_float64(values.reshape(-1).view("<u8")):
        raise InputError(
            f"{name} looks like float64: as float32, every other value is the tail of a mantissa. Pass --dtype float64 "
            "and a shape of half as many values (a name ending in .f32 must change too), or --dtype '<f4' if it is "
            "float32."
        )


def _looks_like_float64(pairs: Array) -> bool:
    sample = np.unique(pairs[:: pairs.size // 65536 + 1])
    tails, heads = sample.view("<u4").reshape(-1, 2).T
    if sample.size < 32:
        return False
    if np.mean(tails == 0) > 0.9:
        # Small whole numbers have no tail. Real values between zeros would not all be whole when read so.
        whole = sample.view("<f8")[(tails == 0) & (np.abs(sample.view("<f8")) < 2**21)]
        return bool(whole.size > 0.9 * sample.size and (whole % 1 == 0).all() and (np.abs(whole) % 2 == 1).sum() > 8)
    tails = tails[tails != 0]
    exponents = tails >> 23 & 255
    low, high = np.percentile(heads >> 23 & 255, [25, 75])
    # Tails are often above 1e12, below 1e-12, and of either sign, all at once. Heads keep to a few exponents.
    shares = (exponents > 127 + 40, exponents < 127 - 40, tails >> 31 == 0, tails >> 31 == 1)
    return bool(high - low <= 24 and min(share.mean() for share in shares) > 0.12)
