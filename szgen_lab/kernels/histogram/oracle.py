from collections.abc import Iterator

import numpy as np

from szgen_lab.fields import Array, Field, blocks
from szgen_lab.fields.synthetic import awkward_shapes
from szgen_lab.kernels import Problem, Variation
from szgen_lab.kernels.codes import lorenzo_residuals, quantized

FIELD_BINS = 1024


def problem(field: Field, eb: float) -> Problem:
    """Codes as cuSZ makes them: residuals centred in the bins, and 0 for an outlier."""
    centred = lorenzo_residuals(quantized(field, eb))
    centred += FIELD_BINS // 2
    centred[(centred < 0) | (centred >= FIELD_BINS)] = 0
    return Problem(field.name, centred.astype(np.uint16), {"bins": FIELD_BINS})


def edge_cases(rng: np.random.Generator, dtype: str) -> Iterator[Problem]:
    def case(name: str, codes: Array, bins: int) -> Problem:
        return Problem(f"{name}, {bins} bins", codes.astype(np.uint16).reshape(-1, 1, 1), {"bins": bins})

    for shape in awkward_shapes(rng):
        bins = int(rng.choice([2, 3, 255, 256, 1000, 1024, 4097]))
        yield case(f"{np.prod(shape)} uniform codes", rng.integers(bins, size=shape), bins)
    count = int(rng.integers(100_000, 200_000))
    yield case("uniform codes", rng.integers(65536, size=count), 65536)
    yield case("a sharp peak", np.rint(rng.laplace(32768, 1.5, count)), 65536)
    yield case("the first and last code", rng.choice([0, 65534], count), 65535)
    yield case("long runs", np.repeat(rng.integers(777, size=200), rng.integers(1, 900, 200)), 777)
    yield case("one code, often enough to overflow 16-bit counters", np.full(2_200_001, 512), 1024)
    yield case("zeros", np.zeros(1001), 1)


def variation(problem: Problem, rng: np.random.Generator) -> Variation:
    return Variation(rng.integers(int(problem.scalars["bins"]), size=4096, dtype=np.uint16))


def expected(problem: Problem) -> dict[str, Array]:
    codes, bins = problem.data.reshape(-1), int(problem.scalars["bins"])
    counts = np.zeros(bins, np.int64)
    for block in blocks(codes.size):
        counts += np.bincount(codes[block], minlength=bins)
    return {"counts": counts.astype(np.uint32)}
