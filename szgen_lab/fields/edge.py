"""Fields of the kinds that have broken other error-bounded compressors, each with its absolute bound."""

import itertools
from collections.abc import Iterator

import numpy as np

from szgen_lab.fields.field import Array, Field
from szgen_lab.fields.synthetic import awkward_shapes, shape_text, smooth


def edge_fields(rng: np.random.Generator, dtype: str) -> Iterator[tuple[Field, float]]:
    kinds = (_awkward_sizes(rng), _hard_to_bound(rng, dtype), _special_values(rng, dtype), _large_and_hard(rng))
    for name, values, bound in itertools.chain(*kinds):
        yield Field(name, np.ascontiguousarray(values, dtype)), float(bound)


def _awkward_sizes(rng: np.random.Generator) -> Iterator[tuple[str, Array, float]]:
    for shape in awkward_shapes(rng):
        yield f"waves of both signs, {shape_text(shape)}", 50 * smooth(rng, shape), 10 ** rng.uniform(-3, 0)


def _hard_to_bound(rng: np.random.Generator, dtype: str) -> Iterator[tuple[str, Array, float]]:
    shape = (int(rng.integers(9, 14)), int(rng.integers(17, 30)), int(rng.integers(33, 50)))
    info = np.finfo(dtype)
    spacing = float(np.spacing(info.dtype.type(1e6)))
    waves = smooth(rng, shape)
    yield "an offset of 1e6, where rounding lands just over the bound", 1e6 + 160 * spacing * waves, 0.64 * spacing
    yield "a bound of a few float spacings", 1e6 + 4000 * spacing * waves, 5.9 * spacing
    yield "values half-way between steps", (rng.integers(-3000, 3000, shape) + 0.5) * 0.02, 0.01
    yield "a bound below the float spacing", 300 + waves, 1e-3 * float(info.eps)
    yield "values near 5e9 with a bound of 1", 5e9 + 1e5 * waves, 1
    yield "white noise", rng.uniform(-1, 1, shape), 1e-4
    yield "white noise in which nearly all values are outliers", rng.standard_normal(shape) * 1e6, 1e-3
    yield "jumps of 2²⁷ steps", rng.choice([-1.0, 1.0], shape) * (2.0**27 - 8 * rng.integers(0, 3, shape)), 0.5
    yield "rare spikes", waves + 1e4 * (rng.random(shape) < 0.002), 1e-3
    yield "all negative", -1000 + 20 * waves, 0.013
    yield "a constant", np.full(shape, rng.uniform(1, 400)), 1e-3
    yield "a constant with the smallest normal bound", np.full(shape, 273.15), float(info.tiny)
    yield "zeros", np.zeros(shape), 1e-3
    yield "a ramp", np.arange(np.prod(shape)).reshape(shape) * 0.25, 0.125
    yield "a bound larger than the range", waves, 40
    yield "the largest finite values", rng.uniform(-1, 1, shape).round(1) * float(info.max), float(info.max) * 1e-3
    yield "subnormal values", waves * float(info.tiny), float(info.tiny) / 64


def _special_values(rng: np.random.Generator, dtype: str) -> Iterator[tuple[str, Array, float]]:
    shape = (7, int(rng.integers(11, 20)), int(rng.integers(33, 50)))

    def scattered(*specials: float) -> Array:
        values = 280 + 10 * smooth(rng, shape)
        return np.where(rng.random(shape) < 0.03, rng.choice(specials, shape), values)

    yield "scattered NaN and infinities", scattered(np.nan, np.inf, -np.inf), 0.01
    yield "scattered fill values", scattered(1e35, -9999, 9.96921e36), 0.01
    masked = scattered(1e20)
    masked[1:3] = 1e20
    masked[4, 2:9] = np.nan
    yield "regions of fill values and NaN", masked, 0.01
    bracketed = smooth(rng, shape)
    bracketed.flat[[0, -1]] = np.nan, np.inf
    yield "NaN first and infinity last", bracketed, 1e-3
    yield "only NaN", np.full((4, 3, 11), np.nan), 1e-3


def _large_and_hard(rng: np.random.Generator) -> Iterator[tuple[str, Array, float]]:
    """For the paths that small inputs skip, and for scratch that is sized for gentle data."""
    yield "a large incompressible field", rng.standard_normal((23, 149, int(rng.integers(190, 200)))) * 1e6, 1e-3
    values = 50 * smooth(rng, (67, 181, int(rng.integers(175, 185))))
    specials = [np.nan, np.inf, -np.inf, 1e35, -9999, 3e6, 1e-42, 0]
    values.flat[rng.integers(values.size, size=4000)] = rng.choice(specials, 4000)
    values[20:23] = rng.standard_normal(values[20:23].shape) * 1e6
    values[40:43, 30:], values[50, :100] = 1e20, np.nan
    yield "a large field with NaN, infinities, fill values and jumps", values, 10 ** rng.uniform(-3, -1)
