"""SZ3 and zfp, each in a child process, since either can crash on awkward input."""

import contextlib
import importlib.metadata
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from szgen_lab.comparison.codec import Job, Label
from szgen_lab.errors import Unavailable
from szgen_lab.hardware import usable_cpus
from szgen_lab.judge.buffers import Buffer
from szgen_lab.judge.execution import Outcome
from szgen_lab.judge.worker import Call, Site
from szgen_lab.sandbox.process import POLL_S
from szgen_lab.targets import Team
from szgen_lab.verdicts import Failure, Verdict

_ENVIRONMENT = {
    # Neither peer takes an output buffer. A heap that keeps what is freed spares them the page faults of a
    # fresh one on every call, which our kernels, with their buffers given, do not pay either.
    "GLIBC_TUNABLES": f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={1 << 46}",
    "OPENBLAS_NUM_THREADS": "1",
}
_START_S = 20


@dataclass(frozen=True)
class Peer:
    name: str
    package: str
    settings: str

    @property
    def label(self) -> Label:
        version = next((found.version for found in importlib.metadata.distributions(name=self.package)), "(missing)")
        return Label(self.name, "peer", f"{self.package} {version}, {self.settings}")

    def team(self, workers: int) -> Team:
        """The pysz wheel is built without OpenMP, and zfpy has no way to ask for it."""
        return Team()

    @contextlib.contextmanager
    def running(self, site: Site, job: Job) -> Iterator[Callable[[], Outcome]]:
        (source,), (problem,) = job.inputs, job.parts
        restored = Buffer(source.array.dtype.name, source.array.size, writable=True)
        request = {"shape": job.axes, "dtype": source.array.dtype.name, "offset": source.start, **problem.scalars}
        timeout_s = _START_S + 2 * site.timeout_s * max(1, source.array.nbytes / (32 << 20))

        def run() -> Outcome:
            reply = child.ask(request, [source.fd, restored.fd], timeout_s)
            if "missing" in reply:
                raise Unavailable(f"{self.name} is missing ({reply['missing']}). Run: pip install {self.package}")
            calls = (Call((reply["stream_bytes"],), (time_s,), time_s, time_s) for time_s in reply["elapsed_s"])
            return Outcome(tuple(calls), [{"x": restored.array}])

        with _child(self.name, site) as child:
            yield run


PEERS = {
    peer.name: peer
    for peer in (Peer("SZ3", "pysz", "its defaults with an absolute bound"), Peer("zfp", "zfpy", "fixed accuracy"))
}


@dataclass(frozen=True)
class _Child:
    process: "subprocess.Popen[bytes]"
    channel: socket.socket
    log: IO[bytes]
    site: Site

    def ask(self, request: dict[str, Any], fds: list[int], timeout_s: float) -> Any:
        deadline, poller = time.monotonic() + timeout_s, select.poll()
        poller.register(self.channel, select.POLLIN)
        with contextlib.suppress(ConnectionError):
            socket.send_fds(self.channel, [json.dumps(request).encode()], fds)
            while not poller.poll(POLL_S * 1000):
                self.site.progress.raise_if_cancelled()
                if time.monotonic() > deadline:
                    raise Failure(Verdict.TIMEOUT, f"it did not return within {timeout_s:.3g} s")
            if reply := self.channel.recv(4096):
                return json.loads(reply)
        status = self.process.wait()
        ending = f"was killed ({signal.strsignal(-status)})" if status < 0 else f"ended with status {status}"
        self.log.seek(0)
        last_words = self.log.read().decode(errors="replace").strip().rpartition("\n")[2][:300]
        raise Failure(Verdict.CRASHED, f"its process {ending}" + f": {last_words}" * bool(last_words))


@contextlib.contextmanager
def _child(name: str, site: Site) -> Iterator[_Child]:
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    program = Path(__file__).with_name("peer_program.py")
    with ours, tempfile.TemporaryFile() as log:
        with theirs:
            process = subprocess.Popen(
                # The first CPU, as for one of our workers.
                [sys.executable, "-P", program, name, str(theirs.fileno()), str(usable_cpus()[0])],
                env=os.environ | _ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
            )
        try:
            yield _Child(process, ours, log, site)
        finally:
            process.kill()
            process.wait()
