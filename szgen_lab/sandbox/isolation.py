"""Finds the strongest isolation that really works here, and starts commands under it."""

import functools
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from szgen_lab.errors import Unavailable, choose
from szgen_lab.progress import Progress
from szgen_lab.sandbox.compiler import build_program, find_compiler
from szgen_lab.sandbox.process import Confined, Limits
from szgen_lab.sandbox.visibility import readable_paths, toolchain_paths

ISOLATING_LEVELS = ("namespaces", "landlock")


@dataclass(frozen=True)
class Sandbox:
    level: str
    launcher: Path
    compiler_prefix: Path

    def start(
        self,
        command: Sequence[str | Path],
        work_dir: Path,
        limits: Limits,
        readable: Sequence[Path] = (),
        environment: Mapping[str, str] | None = None,
    ) -> Confined:
        """Starts `command`, given by its full path. It can write only in `work_dir` and inherits no variable."""
        paths = readable_paths((*toolchain_paths(self.compiler_prefix), *readable))
        folder = work_dir.resolve()
        variables = {"PATH": f"{self.compiler_prefix}/bin:/usr/bin:/bin", "TMPDIR": str(folder), "LC_ALL": "C"}
        arguments = [self.launcher, self.level, folder, *paths, "--", *command]
        return Confined([str(argument) for argument in arguments], variables | dict(environment or {}), limits)

    def tool(self, name: str) -> str:
        found = shutil.which(name, path=f"{self.compiler_prefix}/bin:/usr/bin:/bin")
        if not found:
            raise Unavailable(f"{name} is missing. Install binutils and coreutils.")
        return found


def find_sandbox() -> Sandbox:
    """The strongest level that passes its probe. SZGEN_SANDBOX names a level; only there can `none` be chosen."""
    prefix = find_compiler().path.parent.parent
    launcher = build_program(Path(__file__).with_name("launcher.c"))
    asked = os.environ.get("SZGEN_SANDBOX")
    levels = [choose("SZGEN_SANDBOX level", asked, (*ISOLATING_LEVELS, "none"))] if asked else ISOLATING_LEVELS
    faults = []
    for level in levels:
        sandbox = Sandbox(level, launcher, prefix)
        fault = None if level == "none" else probe(sandbox)
        if fault is None:
            return sandbox
        faults.append(f"{level}: {fault}")
    raise Unavailable(
        f"Generated code cannot be kept from your files here ({'; '.join(faults)}). Allow user namespaces or use "
        "Linux 5.13+ with Landlock. To run it with access to your files anyway, set SZGEN_SANDBOX=none."
    )


@functools.cache
def probe(sandbox: Sandbox) -> str | None:
    """Why `sandbox` does not isolate, or None: a command in it must read a file inside and not one outside."""
    with tempfile.TemporaryDirectory(prefix="szgen-") as name:
        folder = Path(name).resolve()
        (folder / "work").mkdir()
        (folder / "work" / "a").write_text("[inside]")
        (folder / "b").write_text("[outside]")
        with sandbox.start([sandbox.tool("cat"), "a", folder / "b"], folder / "work", Limits()) as process:
            process.wait(30, Progress())
        if "[outside]" in process.output:
            return "a file outside was readable"
        return None if "[inside]" in process.output else process.output.strip()
