"""The library that the judge would run, loaded into this process instead."""

import contextlib
import ctypes
import functools
import hashlib
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from szgen_lab.errors import Unavailable
from szgen_lab.fields import Array
from szgen_lab.judge.buffers import ALIGNMENT
from szgen_lab.judge.build import Builder
from szgen_lab.kernels import Function
from szgen_lab.progress import Progress
from szgen_lab.resources import cached
from szgen_lab.sandbox import find_sandbox
from szgen_lab.takehome.code import Code
from szgen_lab.verdicts import Failure

# The judge cannot see a read this close to a buffer, so code that passed may make one.
_MARGIN_BYTES = 4096


class _Argument(ctypes.Union):
    """As in the judge's glue."""

    _fields_ = (("integer", ctypes.c_int64), ("real", ctypes.c_double), ("pointer", ctypes.c_void_p))


def aligned(dtype: str, length: int) -> Array:
    size = length * np.dtype(dtype).itemsize
    memory = np.empty(size + 2 * _MARGIN_BYTES + ALIGNMENT, np.uint8)
    start = _MARGIN_BYTES + -memory.ctypes.data % ALIGNMENT
    return memory[start : start + size].view(dtype)


def aligned_copy(values: Array) -> Array:
    """In C order and native byte order."""
    copy = aligned(values.dtype.name, values.size).reshape(values.shape)
    copy[...] = values
    return copy


class Library:
    def __init__(self, path: Path) -> None:
        try:
            self.handle = ctypes.CDLL(str(path))
        except OSError as error:
            raise Unavailable(f"The built code cannot be loaded: {error}") from error
        self.handle.szgen_call.restype = ctypes.c_int64
        self.handle.szgen_call.argtypes = (ctypes.c_int64, ctypes.POINTER(_Argument), ctypes.c_void_p)
        # The judge never makes two calls at once, so the code may keep its scratch in static variables.
        self._lock = threading.Lock()

    @property
    def default_threads(self) -> int:
        """Code without OpenMP is not linked to its runtime."""
        return int(self.handle.omp_get_max_threads()) if hasattr(self.handle, "omp_get_max_threads") else 1

    def call(
        self,
        index: int,
        function: Function,
        values: Mapping[str, Array | float],
        threads: int,
        comm_address: int | None,
    ) -> int:
        arguments = (_Argument * len(function.parameters))()
        for argument, parameter in zip(arguments, function.parameters, strict=True):
            value = values[parameter.name]
            if isinstance(value, np.ndarray):
                argument.pointer = value.ctypes.data
            elif parameter.is_real:
                argument.real = value
            else:
                argument.integer = int(value)
        with self._lock, self._using(threads):
            return int(self.handle.szgen_call(index, arguments, comm_address))

    @contextlib.contextmanager
    def _using(self, threads: int) -> Iterator[None]:
        before, set_threads = self.default_threads, getattr(self.handle, "omp_set_num_threads", lambda _: None)
        set_threads(threads)
        try:
            yield
        finally:
            set_threads(before)


def load_library(code: Code, dtype: str) -> Library:
    """The compiler still runs in the sandbox, and what the code imports is still checked."""
    builder = Builder(code.kernel, dtype, find_sandbox(), Progress())
    try:
        built = builder.build_cached(
            "candidate" if code.trial_id else "tuned", code.sources[dtype], code.target
        ).library
    except Failure as failure:
        raise Unavailable(f"The code does not build on this machine: {failure.reason}") from failure
    return _opened(cached(f"loaded-{hashlib.sha256(built).hexdigest()[:16]}.so", lambda path: path.write_bytes(built)))


_opened = functools.cache(Library)
