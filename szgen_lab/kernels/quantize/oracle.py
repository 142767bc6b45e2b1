from collections.abc import Iterator

import numpy as np

from szgen_lab.errors import InputError
from szgen_lab.fields import Array, Field, blocks
from szgen_lab.fields.synthetic import awkward_shapes, shape_text, smooth
from szgen_lab.kernels import Problem, Variation

MAX_STEPS = 2.0**18


def problem(field: Field, eb: float) -> Problem:
    largest = max(abs(float(field.values.min())), abs(float(field.values.max())))
    if not np.isfinite(largest):
        raise InputError(f"quantize takes finite values, and {field.name} holds NaN or infinity. Try a pipeline.")
    if largest / (2 * eb) > MAX_STEPS:
        raise InputError(
            f"quantize takes values up to 2^18 steps of 2·eb, and {field.name} reaches {largest:g}, which is "
            f"{largest / (2 * eb):.3g} steps at eb = {eb:g}. Use a larger bound, another field, or a pipeline."
        )
    return Problem(field.name, field.volume, {"eb": eb})


def edge_cases(rng: np.random.Generator, dtype: str) -> Iterator[Problem]:
    def case(name: str, steps: Array) -> Problem:
        eb = 10 ** rng.uniform(-6, 3)
        return Problem(name, (steps * 2 * eb).astype(dtype), {"eb": eb})

    for shape in awkward_shapes(rng):
        yield case(f"waves of both signs, {shape_text(shape)}", 3000 * smooth(rng, shape))
    shape = (5, 19, int(rng.integers(33, 70)))
    yield case("noise over the whole range", rng.uniform(-1, 1, shape) * (MAX_STEPS - 1))
    yield case("values near ties", rng.integers(-99, 99, shape) + rng.choice([0.499, 0.5, 0.501], shape))
    yield case("values within a step of zero", rng.uniform(-1, 1, shape))
    yield case("a negative constant", np.full(shape, -7.7))
    yield case("zeros", np.zeros(shape))
    yield Problem("the ends of the range", (rng.choice([-1, 1], shape) * MAX_STEPS).astype(dtype), {"eb": 0.5})


def variation(problem: Problem, rng: np.random.Generator) -> Variation:
    step = min(2 * problem.scalars["eb"], 1e30)
    return Variation((rng.uniform(-1000, 1000, 4096) * step).astype(problem.data.dtype))


def expected(problem: Problem) -> dict[str, Array]:
    return {"q": np.rint(problem.data.astype(np.float64) / (2 * problem.scalars["eb"])).astype(np.int32)}


def first_mismatch(problem: Problem, name: str, actual: Array) -> int | None:
    values = problem.data.reshape(-1)
    for block in blocks(values.size):
        steps = np.divide(values[block], 2 * problem.scalars["eb"], dtype=np.float64)
        error = np.abs(actual[block] - steps)
        if error.max() <= 0.5:
            continue
        accepted = error <= 0.5 + np.abs(steps) * 2.0**-21
        if not accepted.all():
            return int(block.start + accepted.argmin())
    return None
