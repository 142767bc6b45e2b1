from collections.abc import Iterator

import numpy as np

from szgen_lab.fields import Array, Field, blocks
from szgen_lab.kernels import Problem
from szgen_lab.kernels.codes import any_int32, int32_cases, int32_variation, quantized

variation = int32_variation


def problem(field: Field, eb: float) -> Problem:
    deltas = np.diff(quantized(field, eb).reshape(-1), prepend=np.int32(0))
    return Problem(field.name, deltas.reshape(field.volume.shape))


def edge_cases(rng: np.random.Generator, dtype: str) -> Iterator[Problem]:
    yield from int32_cases(rng, dtype)
    shifts = rng.permutation(np.arange(660) % 33)[:, None, None]
    values = (any_int32(rng, (660, 1, 32)) / 2.0**shifts).astype(np.int32)
    yield Problem("blocks of every width", values)
    powers = (rng.choice([-1, 1], (660, 1, 32)) << (shifts % 31)) * (rng.random((660, 1, 32)) < 0.05)
    yield Problem("lone powers of two", powers.astype(np.int32))


def expected(problem: Problem) -> dict[str, Array]:
    values = problem.data.reshape(-1)
    widths, payloads = zip(*(_pack(values[block]) for block in blocks(values.size)), strict=True)
    padding = np.zeros(-sum(map(len, widths)) % 4, np.uint8)
    return {"out": np.concatenate([*widths, padding, *payloads])}


def _pack(values: Array) -> tuple[Array, Array]:
    rows = np.pad(values, (0, -values.size % 32)).reshape(-1, 32)
    magnitudes = np.abs(rows).view(np.uint32)
    widths = np.frexp(magnitudes.max(axis=1))[1]
    planes = [rows < 0, *(magnitudes & np.uint32(1 << bit) != 0 for bit in range(widths.max()))]
    words = np.stack([np.packbits(plane, bitorder="little").view("<u4") for plane in planes], axis=1)
    kept = (np.arange(len(planes)) <= widths[:, None]) & (widths[:, None] > 0)
    return widths.astype(np.uint8), words[kept].view(np.uint8)
