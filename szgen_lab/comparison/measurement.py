"""One codec at one bound: its quality on the field as given, and its speed on the enlarged one."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from szgen_lab.comparison.codec import Codec, Job, as_failure
from szgen_lab.comparison.fidelity import BIN_CENTRES, fidelity, signed_errors, ssim
from szgen_lab.comparison.section import Section
from szgen_lab.comparison.turns import NOISY_SPREAD, Turn
from szgen_lab.errors import Unavailable
from szgen_lab.fields import Array, Field
from szgen_lab.judge.buffers import Buffer
from szgen_lab.judge.estimates import spread
from szgen_lab.judge.partition import most_ranks, split
from szgen_lab.judge.verify import verify
from szgen_lab.judge.worker import Site
from szgen_lab.kernels import Kernel
from szgen_lab.verdicts import Failure, Verdict

_PEER_AXES = 4


@dataclass(frozen=True, eq=False)
class Measurement:
    status: str
    reason: str
    error_counts: Array
    reconstruction: Array
    error: Array
    ratio: float = math.nan
    bits_per_value: float = math.nan
    psnr_db: float = math.nan
    ssim: float = math.nan
    max_error_over_bound: float = math.nan
    violations: int = 0
    gb_per_s: float = math.nan
    gb_per_s_low: float = math.nan
    gb_per_s_high: float = math.nan
    decompress_gb_per_s: float = math.nan
    decompress_gb_per_s_low: float = math.nan
    decompress_gb_per_s_high: float = math.nan
    timed_bytes: int = 0
    timed_ratio: float = math.nan
    rounds: int = 0
    noisy: bool = False

    def with_speeds(self, turn: Turn) -> "Measurement":
        found: dict[str, Any] = {}
        if turn.failure and (self.status == Verdict.OK or not turn.rounds):
            found = {"status": turn.failure.verdict.value, "reason": f"On the timed input: {turn.failure.reason}"}
        if turn.rounds:
            rates = {"gb_per_s": turn.gb_per_s(0), "decompress_gb_per_s": turn.gb_per_s(1)}
            for name, rate in rates.items():
                found |= {name: rate.median, f"{name}_low": rate.low, f"{name}_high": rate.high}
            found |= {
                "timed_bytes": turn.input_bytes,
                "timed_ratio": turn.input_bytes / max(turn.stream_bytes, 1),
                "rounds": len(turn.rounds),
                "noisy": max(map(spread, rates.values())) > NOISY_SPREAD,
            }
        return dataclasses.replace(self, **found)


def measure_quality(
    site: Site, kernel: Kernel, codec: Codec, workers: int, field: Field, eb: float, section: Section
) -> Measurement:
    problem, team = kernel.oracle.problem(field, eb), codec.team(workers)
    team = dataclasses.replace(team, ranks=min(team.ranks, most_ranks(kernel, problem)))
    parts = split(kernel, problem, team.ranks)
    job = Job(team, parts, [Buffer.holding(part.data) for part in parts], _own_axes(field))
    original = section.cut(field.values)
    try:
        with codec.running(site, job) as run:
            outcome = run()
    except (Failure, Unavailable) as error:
        failure, blank = as_failure(error), np.full_like(original, np.nan)
        return Measurement(failure.verdict.value, failure.reason, np.zeros(BIN_CENTRES.size, np.int64), blank, blank)

    restored = np.concatenate([outputs["x"] for outputs in outcome.outputs])
    found, stream_bytes, shown = fidelity(field, restored, eb), max(outcome.stream_bytes, 1), section.cut(restored)
    status, reason = Verdict.OK, ""
    try:
        verify(kernel, problem, parts, outcome)
    except Failure as failure:
        status, reason = failure.verdict, f"{found.violations} of {restored.size} values break the bound; {failure}"
    return Measurement(
        status.value,
        reason,
        reconstruction=np.where(field.is_valid(original), shown, np.nan),
        error=signed_errors(original, shown),
        ratio=field.values.nbytes / stream_bytes,
        bits_per_value=8 * stream_bytes / restored.size,
        ssim=ssim(field, restored),
        **vars(found),
    )


def _own_axes(field: Field) -> tuple[int, ...]:
    """Without those of length 1, and with the slowest merged where there are more than the peers take."""
    axes = [length for length in field.values.shape if length > 1] or [1]
    merged = max(len(axes) - _PEER_AXES, 0) + 1
    return (math.prod(axes[:merged]), *axes[merged:])
