"""Checks outputs against the oracle or the error bound, outside the candidate's process."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from szgen_lab.errors import Unavailable
from szgen_lab.fields import Array, blocks
from szgen_lab.judge.execution import Outcome
from szgen_lab.kernels import Kernel, Problem
from szgen_lab.verdicts import Failure, Verdict


@contextlib.contextmanager
def blame(program: str, case: str) -> Iterator[None]:
    """Puts the case into a failure's reason. A failure of the lab's own code is never the candidate's."""
    try:
        yield
    except Failure as failure:
        reason = f"On {case}: {failure.reason.rstrip('.')}."
        if program != "candidate":
            raise Unavailable(f"The {program} code failed ({failure.verdict}). {reason}") from failure
        raise Failure(failure.verdict, reason) from failure


def verify(
    kernel: Kernel,
    problem: Problem,
    parts: Sequence[Problem],
    outcome: Outcome,
    known_good: dict[str, Array] | None = None,
) -> None:
    """`known_good` is the serial result, if at hand: what equals it needs no slower look by the oracle."""
    if kernel.is_pipeline:
        for rank, part in enumerate(parts):
            _check_bound(part, outcome.outputs[rank]["x"], _place(rank, parts))
        return
    if hasattr(kernel.oracle, "expected_after"):
        _check_recurrence(kernel, problem, parts, outcome, known_good)
        return
    for name, output in kernel.outputs.items():
        actual = [outputs[name] for outputs in outcome.outputs]
        if known_good and not any(_mismatches(output.layout, known_good[name], parts, actual)):
            continue
        for rank, index, wanted in _oracle_mismatches(kernel, problem, parts, name, actual):
            raise Failure(Verdict.WRONG, _describe(kernel, name, parts, rank, index, wanted, actual[rank]))


def _check_recurrence(
    kernel: Kernel, problem: Problem, parts: Sequence[Problem], outcome: Outcome, known_good: dict[str, Array] | None
) -> None:
    """For slab outputs whose elements follow from earlier ones, which NumPy can check far faster than compute."""
    actual = {name: [outputs[name] for outputs in outcome.outputs] for name in kernel.outputs}

    def mismatches(whole: dict[str, Array]) -> list[tuple[int, int, Array, str]]:
        return [(*found, name) for name in actual for found in _mismatches("slab", whole[name], parts, actual[name])]

    if known_good and not mismatches(known_good):
        return
    joined = {name: np.concatenate(slabs) for name, slabs in actual.items()}
    if found := mismatches(kernel.oracle.expected_after(problem, joined)):
        # Only at the earliest fault of any output does the expected value rest on right ones.
        rank, index, wanted, name = min(found, key=lambda mismatch: mismatch[:2])
        raise Failure(Verdict.WRONG, _describe(kernel, name, parts, rank, index, wanted, actual[name][rank]))


def _oracle_mismatches(
    kernel: Kernel, problem: Problem, parts: Sequence[Problem], name: str, actual: list[Array]
) -> Iterator[tuple[int, int, Array]]:
    oracle, layout = kernel.oracle, kernel.outputs[name].layout
    if hasattr(oracle, "first_mismatch"):
        for rank, part in enumerate(parts):
            if (index := oracle.first_mismatch(part, name, actual[rank])) is not None:
                yield rank, index, oracle.expected(part)[name].reshape(-1)
    elif layout == "stream":
        for rank, part in enumerate(parts):
            for _, index, wanted in _mismatches(layout, oracle.expected(part)[name], [part], [actual[rank]]):
                yield rank, index, wanted
    else:
        yield from _mismatches(layout, oracle.expected(problem)[name], parts, actual)


def _mismatches(
    layout: str, whole: Array, parts: Sequence[Problem], actual: list[Array]
) -> Iterator[tuple[int, int, Array]]:
    """The rank, the first differing index and the expected array, for each rank that differs."""
    start = 0
    for rank, (part, mine) in enumerate(zip(parts, actual, strict=True)):
        wanted = whole.reshape(-1)[start : start + part.data.size] if layout == "slab" else whole.reshape(-1)
        start += part.data.size
        common = min(wanted.size, mine.size)
        index = _first_false(common, _equality(wanted[:common], mine[:common]))
        if index is not None or wanted.size != mine.size:
            yield rank, common if index is None else index, wanted


def _equality(left: Array, right: Array) -> Callable[[slice], Array]:
    def equal(block: slice) -> Array:
        same: Array = left[block] == right[block]
        return same if same.all() else same | (np.isnan(left[block]) & np.isnan(right[block]))

    return equal


def _first_false(count: int, test: Callable[[slice], Array]) -> int | None:
    for block in blocks(count):
        accepted = test(block)
        if not accepted.all():
            return int(block.start + accepted.argmin())
    return None


def _describe(
    kernel: Kernel, name: str, parts: Sequence[Problem], rank: int, index: int, wanted: Array, actual: Array
) -> str:
    place, data = _place(rank, parts), parts[rank].data
    sizes = f"the returned size is {actual.size}, expected {wanted.size}" if actual.size != wanted.size else ""
    if index >= min(wanted.size, actual.size):
        return f"{place}{sizes}"
    detail = f"; {sizes}" if sizes else ""
    if kernel.outputs[name].layout == "slab":
        z, y, x = np.unravel_index(index, data.shape)
        detail = f" (z={z}, y={y}, x={x})" if kernel.splits_by_plane else f" (the input is {data.flat[index]!s})"
    return f"{place}{name}[{index}] is {actual[index]}, expected {wanted[index]}{detail}"


def _place(rank: int, parts: Sequence[Problem]) -> str:
    slabs = ", ".join(str(len(part.data)) for part in parts)
    return f"on rank {rank} (the ranks hold {slabs}), " if len(parts) > 1 else ""


def _check_bound(part: Problem, restored: Array, place: str) -> None:
    original, eb = part.data.reshape(-1), part.scalars["eb"]

    def within_bound(block: slice) -> Array:
        before, after = original[block], restored[block]
        # Accept only `error <= eb`, which NaN fails; then let through what came back as it was.
        accepted: Array = np.abs(np.subtract(after, before, dtype=np.float64)) <= eb
        return accepted if accepted.all() else accepted | (after == before) | (np.isnan(after) & np.isnan(before))

    with np.errstate(invalid="ignore", over="ignore"):
        index = _first_false(original.size, within_bound)
    if index is None:
        return
    before, after = float(original[index]), float(restored[index])
    error = abs(after - before)
    excess = f"an error of {error:.9g}, {error / eb:.7g} times the bound {eb:.9g}"
    rule = excess if np.isfinite(before) else "NaN and infinities must come back as they were"
    raise Failure(Verdict.BOUND_VIOLATED, f"{place}x[{index}] was {before!r} and came back as {after!r}: {rule}")
