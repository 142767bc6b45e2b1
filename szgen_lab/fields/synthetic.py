"""Generated values for the judge's cases."""

import numpy as np

from szgen_lab.fields.field import Array

Shape = tuple[int, int, int]


def smooth(rng: np.random.Generator, shape: Shape) -> Array:
    """Waves of both signs within about ±1, with a little noise, in float64."""
    z, y, x = (np.sin(np.arange(length) * rng.uniform(0.02, 0.2) + rng.uniform(0, 6)) for length in shape)
    values: Array = 0.6 * z[:, None, None] * y[:, None] + 0.4 * x + rng.uniform(-0.01, 0.01, shape)
    return values


def awkward_shapes(rng: np.random.Generator) -> list[Shape]:
    """Sizes that trip vector tails, blocks of 32, tiles, and work shared among more workers than there is work."""

    def between(low: int, high: int) -> int:
        return int(rng.integers(low, high + 1))

    return [
        (1, 1, 1),
        (4, 1, 1),
        (1, 5, 5),
        (5, 1, 5),
        (3, 3, 3),
        (2, 17, 1),
        (1, 1, 33),
        (4, 8, 64),
        (between(4, 9), between(2, 9), between(7, 17)),
        (between(1000, 5000), 1, 1),
        (1, 1, between(70_000, 90_000)),
        (between(30, 70), 1, between(100, 300)),
        (between(4, 6), between(130, 170), between(257, 300)),
        (5, 2, between(9000, 20_000)),
        (between(65, 80), between(65, 100), 2 * between(64, 80) + 1),
    ]


def shape_text(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))
