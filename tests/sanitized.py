"""Runs a kernel's source under AddressSanitizer and UndefinedBehaviorSanitizer."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest

from szgen_lab.sandbox import find_compiler

FLAGS = ("-O1", "-march=native", "-fopenmp", "-fsanitize=address,undefined,float-cast-overflow")
SETTINGS = {"ASAN_OPTIONS": "detect_leaks=0", "UBSAN_OPTIONS": "halt_on_error=1", "OMP_NUM_THREADS": "3"}
# The tuned sources take several seconds each to build in this way.
PROGRAMS = [
    ("reference", "float32"),
    pytest.param("reference", "float64", marks=pytest.mark.slow),
    *(
        pytest.param(path, dtype, marks=pytest.mark.slow)
        for path in ("tuned", "tuned 128")
        for dtype in ("float32", "float64")
    ),
]


def _gcc(source):
    command = [find_compiler().path, *FLAGS, "-xc", "-", "-o", "sanitized", "-lm"]
    return subprocess.run(command, input=source, text=True, capture_output=True)


def _call_text(number, function):
    arguments = ", ".join(
        f"arguments[{i}]" if parameter.is_pointer else f"*({parameter.c_type} *)arguments[{i}]"
        for i, parameter in enumerate(function.parameters)
    )
    return f"if (function == {number}) {'result = ' * (function.returns != 'void')}{function.name}({arguments});"


def sanitized(kernel, program, dtype):
    """A function that takes a function's index and its arguments by name for each call.

    For each call it returns the arguments as the call left them, and `result`.
    """
    if _gcc("int main(void) { return 0; }").returncode:
        pytest.skip("libasan or libubsan does not link")
    functions = kernel.functions(dtype)
    source = kernel.reference(dtype) if program == "reference" else kernel.tuned("openmp", dtype)
    narrowing = "#define VECTOR_BITS 128\n" * program.endswith("128")
    calls = " ".join(_call_text(*pair) for pair in enumerate(functions))
    built = _gcc(
        f"{narrowing}{source}\n#define CALL {calls}\n{Path(__file__).with_name('sanitized_driver.c').read_text()}"
    )
    assert built.returncode == 0, built.stderr

    def run(number, frames):
        parameters = functions[number].parameters
        frames = [{p.name: np.asarray(frame[p.name], p.dtype) for p in parameters} for frame in frames]
        request = b"".join(
            np.int64([number, len(frame)]).tobytes()
            + b"".join(np.int64(value.nbytes).tobytes() + value.tobytes() for value in frame.values())
            for frame in frames
        )
        ran = subprocess.run("./sanitized", input=request, capture_output=True, env=SETTINGS)
        assert ran.returncode == 0, ran.stderr.decode()
        reply = io.BytesIO(ran.stdout)
        return [
            {
                name: np.frombuffer(reply.read(value.nbytes), value.dtype).reshape(value.shape)
                for name, value in {"result": np.int64(0), **frame}.items()
            }
            for frame in frames
        ]

    return run
