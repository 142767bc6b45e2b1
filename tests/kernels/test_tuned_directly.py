"""The tuned sources called in this process, on more inputs than the judge has time for."""

import ctypes
import platform
import subprocess

import numpy as np
import pytest

from szgen_lab import load_field
from szgen_lab.fields import catalogue
from szgen_lab.fields.edge import edge_fields
from szgen_lab.hardware import available_memory_bytes
from szgen_lab.kernels import Problem, find_kernel, kernel_names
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
def test_szp_keeps_the_bound_and_the_references_size_at_any_bound(dtype, tmp_path):
    call, oracle, rng = tuned("szp", tmp_path, dtype), find_kernel("szp").oracle, np.random.default_rng(7)
    real = [(field, field.value_range * 1e-4) for field in map(load_field, catalogue())]
    for field, usual in [*real, *edge_fields(rng, dtype)]:
        x = field.values.astype(dtype).ravel()[:100_000]
        for eb in (usual, *(usual * 10.0 ** float(power) for power in rng.uniform(-6, 2, 5))):
            if not 0 < eb < np.inf:
                continue
            stream, restored = np.empty(2 * x.nbytes + 65536, np.uint8), np.empty_like(x)
            size = call("sz_compress", x, x.size, 1, 1, float(eb), stream, stream.size)
            call("sz_decompress", stream[:size].copy(), size, restored, x.size, 1, 1)
            with np.errstate(all="ignore"):
                kept = (np.abs(restored.astype(float) - x) <= eb) | (restored == x) | (np.isnan(x) & np.isnan(restored))
            assert kept.all(), (field.name, eb)
            reference_size = oracle.round_trip(Problem("", x.reshape(-1, 1, 1), {"eb": eb}))[0]
            assert size <= 1.05 * reference_size + 1024, (field.name, eb)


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
