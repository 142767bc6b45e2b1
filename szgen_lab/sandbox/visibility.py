"""The files that a sandboxed command may read: toolchains, and nothing of the user's or the lab's."""

import functools
import site
from collections.abc import Iterable, Iterator
from pathlib import Path

from szgen_lab.resources import PACKAGE, SHIPPED

_TOOLCHAIN_FOLDERS = ("bin", "include", "lib", "lib64", "libexec")
_SYSTEM = ("/etc/alternatives", "/etc/ld.so.cache", "/dev/urandom", "/sys/devices/system")


def toolchain_paths(prefix: Path) -> tuple[Path, ...]:
    """The parts of an installation prefix that building and running need."""
    return (*(prefix / name for name in _TOOLCHAIN_FOLDERS), *prefix.glob("*-linux-gnu"))


@functools.cache
def readable_paths(extra: tuple[Path, ...]) -> tuple[Path, ...]:
    wanted = {*toolchain_paths(Path("/")), *toolchain_paths(Path("/usr")), *map(Path, _SYSTEM), *extra}
    # The lab may itself be installed under one of them, tuned sources and all.
    hidden = {PACKAGE, *(SHIPPED / name for name in ("prompts", "datasets", "tests", ".git"))}
    hidden |= {Path(folder).resolve() for folder in site.getsitepackages()}
    outermost = [path for path in wanted if path.exists() and not wanted.intersection(path.parents)]
    return tuple(without(sorted(outermost), hidden))


def without(paths: Iterable[Path], hidden: set[Path]) -> Iterator[Path]:
    """Covers `paths` less `hidden`. Landlock can only allow, so a folder above a hidden one is listed by its parts."""
    above_hidden = {parent for path in hidden for parent in path.parents}
    for path in paths:
        if path in above_hidden:
            yield from without(sorted(path.iterdir()), hidden)
        elif path not in hidden:
            yield path
