"""What the oracles of all pipelines share: any field is valid input."""

from collections.abc import Iterator

import numpy as np

from szgen_lab.fields import Array, Field
from szgen_lab.fields.edge import edge_fields
from szgen_lab.kernels.problem import Problem, Variation


def problem(field: Field, eb: float) -> Problem:
    return Problem(field.name, field.volume, {"eb": eb})


def edge_cases(rng: np.random.Generator, dtype: str) -> Iterator[Problem]:
    return (problem(field, eb) for field, eb in edge_fields(rng, dtype))


def variation(problem: Problem, rng: np.random.Generator) -> Variation:
    """Close to the field's own values, so that the enlarged field compresses as the given one does."""
    eb, data = problem.scalars["eb"], problem.data.reshape(-1)
    samples = data[rng.integers(data.size, size=4096)]
    with np.errstate(over="ignore", invalid="ignore"):
        nudges = np.maximum(8 * eb, 4 * np.abs(np.spacing(samples))) * rng.uniform(-1, 1, samples.size)
        values = np.where(np.isfinite(samples), samples + nudges, nudges).astype(data.dtype)
    # Zeros would not survive a shift, and they decide how a sparse field compresses.
    is_sparse = np.count_nonzero(samples) < 0.99 * samples.size
    return Variation(values, 0 if is_sparse else min(8 * eb, 1e30))


def strictly_quantized(values: Array, eb: float) -> tuple[Array, Array, Array]:
    """The references' codes, which values they miss, and what comes back. A codeless value takes its predecessor's."""
    with np.errstate(all="ignore"):
        step = 2 * np.float64(eb)
        nearest = np.rint(values * (1 / step))
        latest_with_code = np.maximum.accumulate(np.where(np.abs(nearest) < 2**27, np.arange(1, values.size + 1), 0))
        codes = np.concatenate([[0], nearest])[latest_with_code]
        rebuilt = (codes * step).astype(values.dtype)
        missed = ~(np.abs(rebuilt.astype(np.float64) - values) <= eb)
    return codes, missed, np.where(missed, values, rebuilt)
