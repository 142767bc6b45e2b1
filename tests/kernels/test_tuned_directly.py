"""The tuned sources called in this process, on more inputs than the judge has time for."""

import ctypes
import platform
import subprocess

import numpy as np
import pytest

from szgen_lab import load_field
from szgen_lab.fields import Field, catalogue
from szgen_lab.fields.edge import edge_fields
from szgen_lab.hardware import available_memory_bytes
from szgen_lab.judge.quality import curve_point, require_reference_quality
from szgen_lab.judge.verify import blame
from szgen_lab.kernels import find_kernel, kernel_names
from szgen_lab.sandbox import find_compiler


def gcc(source, *flags):
    command = [find_compiler().path, "-O3", "-fopenmp", "-xc", "-", *flags]
    return subprocess.run(command, input=source, text=True, capture_output=True)


def tuned(kernel, folder, dtype="float32"):
    built = gcc(find_kernel(kernel).tuned("openmp", dtype), "-march=native", "-shared", "-fPIC", "-o", "k.so", "-lm")
    assert built.returncode == 0, built.stderr
    library = ctypes.CDLL(str(folder / "k.so"))

    def call(name, *arguments):
        function = getattr(library, name)
        function.restype = ctypes.c_int64
        kinds = {int: ctypes.c_int64, float: ctypes.c_double, np.ndarray: lambda array: array.ctypes}
        return function(*(kinds[type(argument)](argument) for argument in arguments))

    return call


@pytest.mark.parametrize("kernel", kernel_names())
def test_every_path_compiles_cleanly(kernel):
    cpus = ["x86-64", "haswell", "skylake-avx512"] if platform.machine() == "x86_64" else ["native"]
    for cpu in cpus:
        built = gcc(find_kernel(kernel).tuned("openmp"), f"-march={cpu}", "-O1", "-Wall", "-Werror", "-S", "-o", "k.s")
        assert built.returncode == 0, built.stderr


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", [name for name in kernel_names() if find_kernel(name).is_pipeline])
def test_a_pipeline_keeps_the_bound_and_the_references_quality_at_any_bound(name, dtype, tmp_path):
    call, kernel, rng = tuned(name, tmp_path, dtype), find_kernel(name), np.random.default_rng(7)
    real = [(field, field.value_range * 1e-4) for field in map(load_field, catalogue())]
    for whole, usual in [*real, *edge_fields(rng, dtype)]:
        x = whole.volume[: max(60_000 // whole.volume[0].size, 1)].astype(dtype)
        field = Field(whole.name, x, fills=tuple(np.array(whole.fills, dtype).tolist()))
        for eb in (usual, *(usual * 10.0 ** float(power) for power in rng.uniform(-6, 2, 3))):
            if not 0 < eb < np.inf:
                continue
            stream, restored = np.empty(2 * x.nbytes + 65536, np.uint8), np.empty_like(x)
            size = call("sz_compress", x, *x.shape, float(eb), stream, stream.size)
            call("sz_decompress", stream[:size].copy(), size, restored, *x.shape)
            with np.errstate(all="ignore"):
                kept = (np.abs(restored.astype(float) - x) <= eb) | (restored == x) | (np.isnan(x) & np.isnan(restored))
            assert kept.all(), (field.name, eb)
            outcomes = (size, restored), kernel.oracle.round_trip(kernel.oracle.problem(field, eb))
            points = [curve_point("", field, eb, size, [values.ravel()]) for size, values in outcomes]
            with blame("candidate", f"{field.name} at {eb}"):
                require_reference_quality(field, kernel.size_slack, *points)


def test_histogram_counts_any_peak(tmp_path):
    call, rng = tuned("histogram", tmp_path), np.random.default_rng(7)
    for _ in range(200):
        bins, count = int(rng.choice([1, 7, 33, 1024, 65536])), int(rng.integers(1, 700_000))
        centre = rng.choice([0, bins - 1, rng.integers(bins)])
        codes = rng.laplace(centre, 10 ** rng.uniform(-1, 2), count).clip(0, bins - 1).astype(np.uint16)
        codes[rng.integers(count, size=count // 99)] = rng.integers(bins, size=count // 99)
        counts = np.empty(bins, np.uint32)
        call("sz_histogram", codes, count, counts, bins)
        assert np.array_equal(counts, np.bincount(codes, minlength=bins))


@pytest.mark.slow
def test_more_than_two_to_the_31_values(tmp_path):
    count = 2**31 + 12345
    if (available_memory_bytes() or 0) < 12 << 30:
        pytest.skip("needs 12 GiB of free memory")
    # Pages of zeros that are only read take no memory.
    x, restored, stream = np.zeros(count, np.float32), np.empty(count, np.float32), np.zeros(1 << 30, np.uint8)
    x[-3:] = 1, 2, 3
    call = tuned("szp", tmp_path)
    size = call("sz_compress", x, count, 1, 1, 0.5, stream, 8 * count)
    call("sz_decompress", stream, size, restored, count, 1, 1)
    assert list(restored[-3:]) == [1, 2, 3] and np.count_nonzero(restored) == 3
