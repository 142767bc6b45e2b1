"""How far a reconstruction is from the field, also when it breaks the bound or loses NaN."""

import math
from dataclasses import dataclass

import numpy as np

from szgen_lab.fields import Array, Field, blocks

INNER_BINS = 41
BIN_CENTRES = (np.arange(INNER_BINS + 2) - (INNER_BINS + 1) / 2) * 2 / INNER_BINS
"""In units of the bound. The first and last bin take everything beyond it."""
_WINDOW = 7
_BAND_VALUES = 1 << 18
# The filter keeps running sums, which one huge error would spoil for the rest of its line.
_LARGEST_SCALED = 1e3


@dataclass(frozen=True, eq=False)
class Fidelity:
    psnr_db: float
    """20·log10(range / RMSE) over the valid values: infinite if they are exact, NaN if they have no range."""
    max_error_over_bound: float
    """Over all values. A NaN or an infinity that comes or goes is an infinite error."""
    violations: int
    error_counts: Array
    """Of the valid values, in the bins of `BIN_CENTRES`."""


def signed_errors(original: Array, restored: Array) -> Array:
    """In float64, and never NaN: 0 for whatever came back as it was, and infinite where only one side is a number."""
    with np.errstate(invalid="ignore", over="ignore"):
        errors: Array = np.subtract(restored, original, dtype=np.float64)
    if (undefined := np.isnan(errors)).any():
        kept = (restored == original) | (np.isnan(restored) & np.isnan(original))
        errors[undefined] = np.where(kept[undefined], 0, math.inf)
    return errors


def fidelity(field: Field, restored: Array, eb: float) -> Fidelity:
    original, restored = field.values.reshape(-1), restored.reshape(-1)
    counts = np.zeros(BIN_CENTRES.size, np.int64)
    worst, violations, squares = 0.0, 0, 0.0
    for block in blocks(original.size):
        errors = signed_errors(original[block], restored[block])
        worst = max(worst, float(np.abs(errors).max()))
        violations += int(np.count_nonzero(np.abs(errors) > eb))
        errors = errors[field.is_valid(original[block])]
        with np.errstate(over="ignore"):
            scaled = errors / eb
            squares += float(np.square(scaled).sum())
        inner = np.minimum((np.clip(scaled, -1, 1) + 1) * (INNER_BINS / 2), INNER_BINS - 1).astype(np.intp) + 1
        bins = np.where(errors < -eb, 0, np.where(errors > eb, INNER_BINS + 1, inner))
        counts += np.bincount(bins, minlength=counts.size)
    psnr_db = math.nan
    if 0 < field.value_range < math.inf:
        noise_db = 10 * (math.log10(squares) - math.log10(counts.sum())) if squares else -math.inf
        psnr_db = 20 * (math.log10(field.value_range) - math.log10(eb)) - noise_db
    return Fidelity(psnr_db, worst / eb, violations, counts)


def ssim(field: Field, restored: Array) -> float:
    """The mean of scikit-image's SSIM, with the valid range mapped to 0..1, over the windows of valid values.

    Windows are 7×7 in the last two axes that are that long, or 7 in the only one. NaN if there is no such window.
    """
    from scipy.ndimage import minimum_filter
    from skimage.metrics import structural_similarity

    axes = [axis for axis, length in enumerate(field.values.shape) if length >= _WINDOW][-2:]
    if not axes or not 0 < field.value_range < math.inf:
        return math.nan
    rows, *width = (field.values.shape[axis] for axis in axes)
    # All planes as one tall image, taken in bands; windows that straddle two planes are left out.
    before, after = (
        np.moveaxis(values.reshape(field.values.shape), axes, range(-len(axes), 0)).reshape(-1, *width)
        for values in (field.values, restored)
    )
    edge, band_rows = _WINDOW // 2, max(_BAND_VALUES // math.prod(width), 4 * _WINDOW)
    total, count = 0.0, 0
    for start in range(0, len(before) - 2 * edge, band_rows):
        band = slice(start, start + band_rows + 2 * edge)
        valid = field.is_valid(before[band])
        images = (_scaled(field, values[band], valid) for values in (before, after))
        _, scores = structural_similarity(*images, win_size=_WINDOW, data_range=1, full=True)
        usable = minimum_filter(valid, _WINDOW, mode="constant", cval=False)
        row = np.arange(start, start + len(valid)) % rows
        usable[(row < edge) | (row >= rows - edge)] = False
        total, count = total + float(scores[usable].sum()), count + int(usable.sum())
    return total / count if count else math.nan


def _scaled(field: Field, values: Array, valid: Array) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        scaled = np.subtract(values, field.extremes[0], dtype=np.float64) / field.value_range
    return np.where(valid, np.fmax(np.fmin(scaled, _LARGEST_SCALED), -_LARGEST_SCALED), 0)
