"""Where shipped files are read and cached ones written, the same for a checkout and a wheel."""

import contextlib
import hashlib
import os
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from szgen_lab.errors import InputError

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
        with written_atomically(path) as partial:
            make(partial)
    return path


def read_text(path: str | os.PathLike[str], what: str) -> str:
    """A user's text file: a source, a reply, a prompt or settings."""
    try:
        file = Path(path).expanduser()
        if file.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"The {what} {path} is larger than the limit of 1 MiB.")
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"The {what} {path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


def read_yaml(path: Path, what: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(read_text(path, what))
    except yaml.YAMLError as error:
        raise InputError(f"The {what} {path} is not valid YAML: {error}") from error
