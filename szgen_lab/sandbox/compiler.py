"""The system's C compiler, and cached builds of the lab's own programs."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from szgen_lab.errors import Unavailable
from szgen_lab.hardware import cpu_info
from szgen_lab.resources import cached, digest

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Compiler:
    path: Path
    version: str

    @property
    def identity(self) -> str:
        """Changes whenever a `-march=native` build would: a home folder may be shared by unlike nodes."""
        info = cpu_info()
        return digest(str(self.path), self.version, info.get("model name", ""), info.get("flags", ""))

    def library(self, name: str) -> Path:
        return Path(_ask(self.path, f"-print-file-name={name}")).resolve()


@functools.cache
def _ask(compiler: Path, option: str) -> str:
    return subprocess.run([compiler, option], capture_output=True, text=True).stdout.partition("\n")[0]


def find_compiler() -> Compiler:
    if sys.platform != "linux":
        raise Unavailable("Judging needs Linux. Use WSL2, a Linux container or a remote kernel (docs/install.md).")
    name = os.environ.get("SZGEN_CC", "gcc")
    found = shutil.which(name)
    if not found:
        raise Unavailable(f"{name} is not on PATH. Install gcc (Debian, Ubuntu: apt install build-essential).")
    path = Path(found).resolve()
    return Compiler(path, _ask(path, "--version"))


def build_program(source: Path, flags: Sequence[str] = ()) -> Path:
    """Builds one of the lab's own programs. Candidates never come here: they are built in the sandbox."""
    compiler = find_compiler()
    texts = [path.read_text() for path in (source, *sorted({*source.parent.glob("*.h"), *_HERE.glob("*.h")}))]

    def build(output: Path) -> None:
        command = [str(compiler.path), "-O2", f"-I{_HERE}", str(source), "-o", str(output), *flags]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise Unavailable(f"{compiler.path.name} cannot build the lab's {source.name}: {done.stderr[-1500:]}")

    return cached(f"{source.stem}-{digest(compiler.identity, *flags, *texts)}", build)
