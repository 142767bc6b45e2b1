"""Where shipped files are read and cached ones written, the same for a checkout and a wheel."""

import contextlib
import hashlib
import io
import os
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from szgen_lab.errors import InputError, Unavailable

PACKAGE = Path(__file__).resolve().parent
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parent
MAX_TEXT_BYTES = 1 << 20


def shipped(*parts: str) -> Path:
    """A path under `prompts/`, `datasets/` or `notebooks/`."""
    return SHIPPED.joinpath(*parts)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


@contextlib.contextmanager
def written_atomically(path: Path) -> Iterator[Path]:
    """Yields a path to write; `path` then appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The cache file `name`, which `make` writes if it is missing. The name must cover all that it depends on."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "szgen"
    path = Path(os.environ.get("SZGEN_CACHE") or default).resolve() / name
    if not path.exists():
        try:
            with written_atomically(path) as partial:
                make(partial)
        except PermissionError as error:
            raise Unavailable(f"Cannot write to the cache {path.parent}. Set SZGEN_CACHE to another folder.") from error
    return path


def user_path(path: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise on a name such as `~draft.md`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_text(path: str | os.PathLike[str], what: str) -> str:
    """A user's text file: a source, a reply, a prompt or settings."""
    try:
        with user_path(path).open("rb") as file:
            return read_stream(file, f"{what} {path}")
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from error


def read_stream(stream: BinaryIO, what: str) -> str:
    data = stream.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"The {what} is larger than the limit of 1 MiB.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(f"The {what} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


def read_yaml(path: Path, what: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            # PyYAML would keep the last of two entries without a word.
            seen = set()
            for key, _ in node.value:
                if str(key.value) in seen:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
                seen.add(str(key.value))
            return super().construct_mapping(node, deep)

    text = read_text(path, what)
    try:
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a key.
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"The {what} {path} is not valid YAML{line}: {error.problem}.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"The {what} {path} is not valid YAML: {error}") from error
