import math
from collections.abc import Iterator

import numpy as np

from szgen_lab.fields import Array
from szgen_lab.fields.synthetic import shape_text, smooth
from szgen_lab.kernels import Problem, pipeline

problem = pipeline.problem
variation = pipeline.variation

RADIUS = 32768
STEP_BITS = 9
_VALUES_AT_ONCE = 1 << 17


def edge_cases(rng: np.random.Generator, dtype: str) -> Iterator[Problem]:
    def case(name: str, values: Array, eb: float) -> Problem:
        return Problem(name, values.astype(dtype), {"eb": eb})

    yield from pipeline.edge_cases(rng, dtype)
    shape = (int(rng.integers(35, 70)), int(rng.integers(5, 12)), int(rng.integers(33, 70)))
    # With a step of 1, half a step is beyond the limit; with this bound it is within, so the tie rule shows.
    yield case("residuals half-way between steps", rng.integers(-99, 99, shape) / 2, 0.5005)
    ends = rng.choice([-1, 1], shape) * rng.integers(RADIUS - 2, RADIUS + 2, shape)
    yield case("residuals at the ends of the codes", ends.cumsum(0).cumsum(1).cumsum(2), 0.5)
    specials = rng.choice([np.nan, np.inf, -np.inf, 1e35], shape)
    holes = np.where(rng.random(shape) < 0.01, specials, smooth(rng, shape))
    yield case("many planes with NaN, infinities and fill values", holes, 1e-3)
    for thin in ((shape[0], 300, 1), (shape[0], 200, 2), (1, 90, 310), (shape[0], 1, 2500)):
        yield case(f"waves of both signs, {shape_text(thin)}", 50 * smooth(rng, thin), 0.01)


def expected(problem: Problem) -> dict[str, Array]:
    """By wavefronts: the points with one value of z + y + x do not depend on one another."""
    data = problem.data
    codes, padded = np.empty(data.shape, np.uint16), np.zeros(np.add(data.shape, 1), data.dtype)
    fronts = sum(np.indices(data.shape, sparse=True), np.zeros(data.shape, int)).reshape(-1)
    for front in np.split(np.argsort(fronts, kind="stable"), np.bincount(fronts).cumsum()[:-1]):
        z, y, x = np.unravel_index(front, data.shape)
        with np.errstate(all="ignore"):
            above, behind, corner = (padded[k, j, x + 1] - padded[k, j, x] for k, j in ((z + 1, y), (z, y + 1), (z, y)))
            predictions = padded[z + 1, y + 1, x] + (above + (behind - corner))
            codes[z, y, x], padded[z + 1, y + 1, x + 1] = _quantized(data[z, y, x], predictions, problem.scalars["eb"])
    return {"codes": codes, "rebuilt": padded[1:, 1:, 1:]}


def expected_after(problem: Problem, outputs: dict[str, Array]) -> dict[str, Array]:
    """What each element must be if the earlier ones of `outputs` are right, with no loop over wavefronts.

    By induction, outputs that equal this equal `expected`, and the first element that differs is the first wrong one.
    """
    data = problem.data
    given = outputs["rebuilt"].reshape(data.shape)
    codes, rebuilt = np.empty(data.shape, np.uint16), np.empty_like(data)
    planes = max(_VALUES_AT_ONCE // data[0].size, 1)
    for z in range(0, len(data), planes):
        slab = slice(z, z + planes)
        padded = np.pad(given[max(z - 1, 0) : slab.stop], ((int(z == 0), 0), (1, 0), (1, 0)))
        with np.errstate(all="ignore"):
            d = np.diff(padded, axis=2)
            predictions = padded[1:, 1:, :-1] + (d[1:, :-1] + (d[:-1, 1:] - d[:-1, :-1]))
            codes[slab], rebuilt[slab] = _quantized(data[slab], predictions, problem.scalars["eb"])
    return {"codes": codes, "rebuilt": rebuilt}


def _quantized(values: Array, predictions: Array, eb: float) -> tuple[Array, Array]:
    value, info = values.dtype.type, np.finfo(values.dtype)
    fraction, exponent = math.frexp(min(max(2 * eb, float(info.tiny)), 2.0 ** (info.maxexp - 16)))
    step = value(math.ldexp(int(fraction * 2**STEP_BITS), exponent - STEP_BITS))
    steps = np.rint((values - predictions) * (value(1) / step))
    nearest = predictions + steps * step
    predictable = (np.abs(steps) < RADIUS) & (np.abs(nearest - values) <= np.nextafter(value(eb), value(0)))
    return np.where(predictable, steps + RADIUS, 0), np.where(predictable, nearest, values)
