"""Compiles a source in the sandbox, since `#include` and `.incbin` read files and errors go back to a model."""

import functools
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import jinja2

from szgen_lab.judge.symbols import forbidden_symbols, symbol_names
from szgen_lab.kernels import Kernel
from szgen_lab.progress import Progress
from szgen_lab.resources import cached, digest
from szgen_lab.sandbox import Limits, Sandbox, find_compiler
from szgen_lab.targets import Target
from szgen_lab.targets.target import C_FLAGS
from szgen_lab.verdicts import Failure, Verdict

BUILD_TIMEOUT_S = 60
_MAX_LIBRARY_BYTES = 64 << 20
# Unused code is dropped before the symbols are checked, so a candidate may keep a test `main`.
_LIBRARY_FLAGS = (
    *("-gdwarf-4", "-g1"),  # binutils 2.40 reads the wrong file name from DWARF 5
    *("-shared", "-fPIC", "-fno-semantic-interposition", "-ffunction-sections", "-fdata-sections"),
    *("-Wl,--gc-sections", "-Wl,--version-script=exports", "-Werror=implicit-function-declaration"),
)


@dataclass(frozen=True, eq=False)
class Program:
    name: str
    """`candidate`, `tuned` or `reference`."""
    kernel: Kernel
    target: Target
    dtype: str
    library: bytes
    log: str = ""


@dataclass(frozen=True)
class Builder:
    kernel: Kernel
    dtype: str
    sandbox: Sandbox
    progress: Progress

    def build(self, name: str, source: str, target: Target) -> Program:
        with tempfile.TemporaryDirectory(prefix="szgen-") as folder_name:
            folder = Path(folder_name).resolve()
            for file, text in self._files(source, target).items():
                (folder / file).write_text(text, encoding="utf-8", errors="replace")
            log = self._compile(folder, target)
            self._check_symbols(folder, target)
            library = (folder / "candidate.so").read_bytes()
        return Program(name, self.kernel, target, self.dtype, library, log)

    def build_cached(self, name: str, source: str, target: Target) -> Program:
        """For the lab's own sources, which every judging needs again."""
        key = digest(find_compiler().identity, *_command(target), *self._files(source, target).values())
        path = cached(f"{name}-{key}.so", lambda output: output.write_bytes(self.build(name, source, target).library))
        return Program(name, self.kernel, target, self.dtype, path.read_bytes())

    def _files(self, source: str, target: Target) -> dict[str, str]:
        context = {"functions": self.kernel.functions(self.dtype), "target": target}
        glue = {name: _glue().get_template(f"{name}.j2").render(context) for name in ("interface.c", "entry.c")}
        return {"candidate.c": source + "\n", "exports": "{ global: szgen_call; local: *; };\n", **glue}

    def _compile(self, folder: Path, target: Target) -> str:
        try:
            with self.sandbox.start(_command(target), folder, Limits(), target.toolchain().readable) as compiler:
                status = compiler.wait(BUILD_TIMEOUT_S, self.progress)
        except Failure as failure:
            raise Failure(Verdict.BUILD_ERROR, f"The compiler gave up: {failure.reason}.") from failure
        log = re.sub(r"(?m)^In file included from interface\.c.*\n", "", compiler.output.replace(f"{folder}/", ""))
        if status is None:
            raise Failure(Verdict.BUILD_ERROR, f"The compiler did not finish within {BUILD_TIMEOUT_S} s.")
        if status:
            raise BuildFailure(self._first_errors(log, target), log)
        if (folder / "candidate.so").stat().st_size > _MAX_LIBRARY_BYTES:
            raise Failure(Verdict.REJECTED, f"The built code is larger than {_MAX_LIBRARY_BYTES >> 20} MiB.")
        return log

    def _first_errors(self, log: str, target: Target) -> str:
        for function in self.kernel.functions(self.dtype):
            wanted = function.prototype(target.extra_parameters)
            if f"conflicting types for '{function.name}'" in log:
                return f"{function.name} has the wrong signature. The task's is: {wanted}"
            if f"undefined reference to `{function.name}'" in log:
                return f"{function.name} is missing or static. The file must define: {wanted}"
        errors = [line[:300] for line in log.splitlines() if re.search(r"[Ee]rror: |undefined reference", line)]
        return "\n".join(errors[:3]) or log[-600:]

    def _check_symbols(self, folder: Path, target: Target) -> None:
        command = [self.sandbox.tool("nm"), "--dynamic", "--portability", "--undefined-only", "candidate.so"]
        with self.sandbox.start(command, folder, Limits()) as lister:
            status = lister.wait(BUILD_TIMEOUT_S, self.progress)
        if status != 0 or not lister.kept_all_output:
            raise Failure(Verdict.REJECTED, "The functions that the code imports could not be listed.")
        forbidden = forbidden_symbols(symbol_names(lister.output), target, self.sandbox)
        for name in forbidden:
            if re.search(rf"\binline\b[^;{{}}]*\b{re.escape(name)}\s*\(", (folder / "candidate.c").read_text("utf-8")):
                raise Failure(Verdict.BUILD_ERROR, f"In C, `inline` alone does not define {name}. Use `static inline`.")
        if forbidden:
            raise Failure(
                Verdict.REJECTED,
                f"The code uses {', '.join(forbidden[:8])}, which it does not define and may not import. Allowed are "
                f"{target.title}, libm, and the C library without files, processes, signals and the network.",
            )


class BuildFailure(Failure):
    def __init__(self, reason: str, log: str) -> None:
        super().__init__(Verdict.BUILD_ERROR, reason)
        self.log = log


def link_flags(target: Target) -> tuple[str, ...]:
    """The run path finds the libgomp of a compiler that is not the system's."""
    return (f"-Wl,-rpath,{find_compiler().library('libgomp.so').parent}", *target.toolchain().link_flags, "-lm")


def _command(target: Target) -> list[str]:
    flags = (*C_FLAGS, *_LIBRARY_FLAGS, *target.toolchain().compile_flags)
    return [str(find_compiler().path), *flags, "interface.c", "entry.c", "-o", "candidate.so", *link_flags(target)]


@functools.cache
def _glue() -> jinja2.Environment:
    return jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).with_name("glue")), trim_blocks=True)
