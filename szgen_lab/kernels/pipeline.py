"""What the oracles of all pipelines share: any field is valid input."""

from collections.abc import Iterator

import numpy as np

from szgen_lab.fields import Field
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
