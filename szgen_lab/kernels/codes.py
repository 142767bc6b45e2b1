"""Integer inputs for the primitives: realistic ones from a field, and hard ones."""

from collections.abc import Iterator

import numpy as np

from szgen_lab.errors import InputError
from szgen_lab.fields import Array, Field, blocks
from szgen_lab.fields.synthetic import awkward_shapes, shape_text, smooth
from szgen_lab.kernels.problem import Problem, Variation

INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1


def quantized(field: Field, eb: float) -> Array:
    """The field in steps of 2·eb. As in a compressor, fill values and NaN are set aside, leaving 0."""
    values = field.volume.reshape(-1)
    codes = np.empty(values.size, np.int32)
    with np.errstate(over="ignore", invalid="ignore"):
        for block in blocks(values.size):
            steps = np.rint(values[block].astype(np.float64) / (2 * eb))
            steps[~field.is_valid(values[block])] = 0
            if not np.abs(steps).max() <= INT32_MAX:
                raise InputError(
                    f"This kernel takes int32 codes, and {field.name} reaches {np.abs(steps).max():.3g} steps of 2·eb "
                    f"at eb = {eb:g}. Use a larger bound, declare a fill value, or choose a pipeline."
                )
            codes[block] = steps
    return codes.reshape(field.volume.shape)


def lorenzo_residuals(codes: Array) -> Array:
    residuals = codes.copy()
    residuals[1:] -= codes[:-1]
    residuals[:, 1:] -= residuals[:, :-1].copy()
    residuals[:, :, 1:] -= residuals[:, :, :-1].copy()
    return residuals


def any_int32(rng: np.random.Generator, shape: int | tuple[int, ...]) -> Array:
    return rng.integers(INT32_MIN, INT32_MAX, shape, np.int32, endpoint=True)


def int32_cases(rng: np.random.Generator, dtype: str) -> Iterator[Problem]:
    for shape in awkward_shapes(rng):
        yield Problem(f"waves of both signs, {shape_text(shape)}", (3000 * smooth(rng, shape)).astype(np.int32))
    shape = (7, int(rng.integers(9, 20)), int(rng.integers(33, 70)))
    yield Problem("noise over all of int32", any_int32(rng, shape))
    yield Problem("the extremes of int32", rng.choice(np.array([INT32_MIN, INT32_MAX, -1, 0, 1], np.int32), shape))
    # Large enough for the paths that small inputs skip, and to overflow scratch that is sized for gentle data.
    large = any_int32(rng, (23, int(rng.integers(140, 150)), int(rng.integers(190, 200))))
    large.flat[rng.integers(large.size, size=large.size // 8)] = INT32_MIN
    yield Problem("a large field of noise and extremes", large)
    yield Problem("a negative constant", np.full(shape, -7, np.int32))
    yield Problem("zeros", np.zeros(shape, np.int32))
    yield Problem("a ramp", np.arange(np.prod(shape), dtype=np.int32).reshape(shape))


def int32_variation(problem: Problem, rng: np.random.Generator) -> Variation:
    return Variation(any_int32(rng, 4096))
