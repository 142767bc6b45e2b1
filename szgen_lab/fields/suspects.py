"""Values that look like fills which nobody declared."""

import itertools

import numpy as np

from szgen_lab.fields.field import Field

_NINES = (99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999)
_OTHERS = (-99, -7777, -8888, -10000, -32768, -32767, 32767, 65535)
_SENTINELS = np.array([*_NINES, *(-nines for nines in _NINES), *_OTHERS], np.float32)
_HUGE = 1e9
_MOST_FILLS = 4


def suspected_fills(field: Field) -> list[str]:
    """The outermost values, if they are huge or usual sentinels and stand apart from the rest.

    They are tried in groups, since one would hide another, and spelled with the digits that `--fill` needs.
    """
    if not any(abs(extreme) >= _HUGE or _is_sentinel(extreme) for extreme in field.extremes):
        return []
    lows, highs = _least(field, 1), [-value for value in _least(field, -1)]
    found: list[float] = []
    for below, above in itertools.product(range(len(lows)), range(len(highs))):
        group, low, high = lows[:below] + highs[:above], lows[below], highs[above]
        if len(found) < len(group) <= _MOST_FILLS and low <= high and _are_fills(field, group, low, high):
            found = group
    return [str(field.values.dtype.type(value)) for value in sorted(found)]


def _is_sentinel(value: float) -> bool:
    return abs(value) < _HUGE and np.float32(value) in _SENTINELS


def _least(field: Field, sign: int) -> list[float]:
    """The few least distinct values of `sign` times the field."""
    least = np.full(1, np.inf)
    for block in field.valid_blocks():
        values = sign * block
        least = np.union1d(least, values[values < least[-1]])[: _MOST_FILLS + 1]
    return [float(value) for value in least if value < np.inf]


def _are_fills(field: Field, group: list[float], low: float, high: float) -> bool:
    """`low` and `high` span the other values."""
    is_alone = len({abs(value) for value in group}) == 1
    size, spread = max(-low, high), high - low

    def gap(value: float) -> float:
        return max(low - value, value - high)

    def is_repeated(value: float) -> bool:
        return sum(int(np.count_nonzero(values == value)) for values in field.valid_blocks()) > 1

    def is_marker(value: float) -> bool:
        if abs(value) < _HUGE:
            return _is_sentinel(value) and gap(value) > spread / 2
        if abs(value) <= 1000 * size:
            return False
        if is_alone:
            return True
        # A few levels over a flat background, or the few greatest of a heavy tail, are data.
        return (abs(value) > 1e6 * size or is_repeated(value)) if spread else abs(value) > 1e19

    others = [value for value in group if not is_marker(value)]
    return len(others) < len(group) and all(gap(one) > 10 * spread > 0 and is_repeated(one) for one in others)
