"""The pipelines that have no sanitizer test of their own, on every edge field."""

import numpy as np
import pytest
from sanitized import PROGRAMS, sanitized

from szgen_lab.kernels import find_kernel


@pytest.mark.parametrize(("program", "dtype"), PROGRAMS)
@pytest.mark.parametrize("name", ["szp", "sz"])
def test_the_edge_fields_come_back_cleanly(name, program, dtype):
    kernel = find_kernel(name)
    run = sanitized(kernel, program, dtype)
    largest = 300_000 if program == "reference" else 3_000_000
    cases = [case for case in kernel.oracle.edge_cases(np.random.default_rng(3), dtype) if case.data.size < largest]
    streams = run(0, [{**c.arguments, "x": c.data, "out": np.full(c.arguments["capacity"], 85, "u1")} for c in cases])
    frames = [
        {**case.arguments, "in": stream["out"][: stream["result"]], "size": stream["result"], "x": -stream["x"]}
        for case, stream in zip(cases, streams, strict=True)
    ]
    for case, restored in zip(cases, run(1, frames), strict=True):
        before, after = case.data.astype(float), restored["x"]
        with np.errstate(all="ignore"):
            kept = (abs(after - before) <= case.scalars["eb"]) | (after == before) | np.isnan(after) & np.isnan(before)
        assert kept.all(), case.name
