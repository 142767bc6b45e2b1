"""The program that a peer runs in: `python peer_program.py NAME CHANNEL_FD CPU`. It imports nothing of the lab."""

import json
import mmap
import os
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

RoundTrip = tuple[Callable[[], Any], Callable[[Any], Any]]
"""Compression and decompression, with every setting made beforehand."""


def sz3(values: Any, eb: float) -> RoundTrip:
    from pysz import sz, szConfig, szErrorBoundMode

    config = szConfig()
    config.errorBoundMode, config.absErrorBound = szErrorBoundMode.ABS, eb
    return lambda: sz.compress(values, config)[0], lambda stream: sz.decompress(stream, values.dtype, values.shape)[0]


def zfp(values: Any, eb: float) -> RoundTrip:
    import zfpy

    return lambda: zfpy.compress_numpy(values, tolerance=eb), zfpy.decompress_numpy


def _mapped(fd: int, request: dict[str, Any], protection: int) -> Any:
    memory = mmap.mmap(fd, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, protection)
    os.close(fd)
    return np.ndarray(request["shape"], request["dtype"], memory, request["offset"])


def _answer(name: str, request: dict[str, Any], fds: list[int]) -> dict[str, Any]:
    values, restored = _mapped(fds[0], request, mmap.PROT_READ), _mapped(fds[1], request, mmap.PROT_WRITE)
    try:
        compress, decompress = {"SZ3": sz3, "zfp": zfp}[name](values, request["eb"])
    except ImportError as error:
        return {"missing": str(error)[:300]}
    start = time.perf_counter()
    stream = compress()
    middle = time.perf_counter()
    result = decompress(stream)
    end = time.perf_counter()
    restored[...] = result
    return {"stream_bytes": len(stream), "elapsed_s": [middle - start, end - middle]}


def main(name: str, channel_fd: str, cpu: str) -> None:
    os.sched_setaffinity(0, {int(cpu)})
    with socket.socket(fileno=int(channel_fd)) as channel:
        while (received := socket.recv_fds(channel, 4096, 2))[0]:
            channel.send(json.dumps(_answer(name, json.loads(received[0]), received[1])).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
