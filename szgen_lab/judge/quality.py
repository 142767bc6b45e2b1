"""A pipeline's ratio and distortion on the chosen field, and the rules that hold them to the reference's."""

import math
from collections.abc import Sequence

import numpy as np

from szgen_lab.fields import Array, Field, blocks
from szgen_lab.judge.result import CurvePoint
from szgen_lab.verdicts import Failure, Verdict

SIZE_ALLOWANCE_BYTES = 1024
PSNR_SLACK_DB = 1.0
PSNR_MIN_VALUES = 4096


def curve_point(program: str, field: Field, eb: float, stream_bytes: int, restored: Sequence[Array]) -> CurvePoint:
    """ratio = field bytes / stream bytes. PSNR = 20·log10(range / RMSE), over the valid values."""
    flat, start = field.values.reshape(-1), 0
    count, squares, worst = 0, 0.0, 0.0
    for piece in restored:
        original, start = flat[start : start + piece.size], start + piece.size
        for block in blocks(piece.size):
            with np.errstate(invalid="ignore"):
                # In units of the bound, so that squares neither overflow nor vanish.
                errors = np.abs(np.subtract(piece[block], original[block], dtype=np.float64)) / eb
            worst = max(worst, float(np.fmax.reduce(errors, initial=0)))
            errors = errors[field.is_valid(original[block])]
            count, squares = count + errors.size, squares + float(np.square(errors).sum())
    has_range = 0 < field.value_range < math.inf
    psnr_db = None
    if squares and has_range:
        psnr_db = 20 * (math.log10(field.value_range) - math.log10(eb)) - 10 * math.log10(squares / count)
    rel = eb / field.value_range if has_range and eb / field.value_range < math.inf else None
    stream_bytes = max(stream_bytes, 1)
    return CurvePoint(program, eb, rel, flat.nbytes / stream_bytes, 8 * stream_bytes / flat.size, psnr_db, worst)


def require_reference_quality(field: Field, size_slack: float, candidate: CurvePoint, reference: CurvePoint) -> None:
    """Keeps speed from being bought with ratio, and ratio with distortion."""
    mine, theirs = (round(field.values.nbytes / point.ratio) for point in (candidate, reference))
    allowed = theirs * (1 + size_slack) + SIZE_ALLOWANCE_BYTES
    if mine > allowed:
        raise Failure(
            Verdict.DEGRADED,
            f"the stream has {mine} bytes and the reference's {theirs}; at most {int(allowed)} are allowed "
            f"({size_slack:.0%} and 1 KiB more)",
        )
    if field.values.size < PSNR_MIN_VALUES or candidate.psnr_db is None or reference.psnr_db is None:
        return
    if candidate.psnr_db < reference.psnr_db - PSNR_SLACK_DB:
        raise Failure(
            Verdict.DEGRADED,
            f"the PSNR is {candidate.psnr_db:.2f} dB and the reference's {reference.psnr_db:.2f} dB; "
            f"it may be at most {PSNR_SLACK_DB:g} dB lower",
        )
