"""One sandboxed process tree, held to its limits on memory, processes and output."""

import contextlib
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from szgen_lab.progress import Progress
from szgen_lab.verdicts import Failure, Verdict

OUTPUT_LIMIT_BYTES = 16 << 20
_KEPT_OUTPUT_BYTES = 64 << 10
POLL_S = 0.05


@dataclass(frozen=True)
class Limits:
    memory_bytes: int = 2 << 30
    tasks: int = 512
    """Processes and threads together."""


class Confined:
    """A context manager: on leaving it, nothing that the command started is still running."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str], limits: Limits) -> None:
        self._limits = limits
        self._kept = bytearray()
        self._output_bytes = 0
        self._process = subprocess.Popen(
            arguments,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )
        self._reader = threading.Thread(target=self._drain, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()
        self._reader.join()

    @property
    def output(self) -> str:
        return self._kept.decode(errors="replace")

    @property
    def kept_all_output(self) -> bool:
        return self._output_bytes == len(self._kept)

    @property
    def exit_status(self) -> int | None:
        return self._process.poll()

    def wait(self, timeout_s: float, progress: Progress) -> int | None:
        """The exit status, or None if the time ran out."""
        deadline = time.monotonic() + timeout_s
        while self._reader.is_alive():
            self._reader.join(POLL_S)
            progress.raise_if_cancelled()
            self.enforce_limits()
            if time.monotonic() > deadline:
                return None
        return self._process.wait()

    def enforce_limits(self) -> None:
        """Watched from outside because root ignores RLIMIT_NPROC, and RLIMIT_AS counts memory never touched."""
        if self._output_bytes > OUTPUT_LIMIT_BYTES:
            raise Failure(Verdict.REJECTED, f"it printed more than the limit of {OUTPUT_LIMIT_BYTES >> 20} MiB")
        tasks = resident_bytes = 0
        for status in _statuses(self._process.pid):
            tasks += int(status["Threads"])
            resident_bytes += int(status.get("VmRSS", "0").split()[0]) * 1024
            if tasks > self._limits.tasks:
                raise Failure(Verdict.REJECTED, f"it started more than the limit of {self._limits.tasks} threads")
        if resident_bytes > self._limits.memory_bytes:
            limit_mib = self._limits.memory_bytes >> 20
            raise Failure(Verdict.CRASHED, f"it was stopped for using more than the limit of {limit_mib} MiB of memory")

    def _drain(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            while chunk := stream.read(1 << 16):
                self._output_bytes += len(chunk)
                self._kept += chunk[: _KEPT_OUTPUT_BYTES - len(self._kept)]


def _statuses(pid: int) -> Iterator[dict[str, str]]:
    """/proc/PID/status of a process and its descendants, any of which may end while we look."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").split("\n")
        yield {key: value for key, _, value in (line.partition(":") for line in lines)}
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from _statuses(int(child))
