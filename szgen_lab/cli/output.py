"""Results go to standard output; progress and messages go to standard error."""

import contextlib
import io
import json
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from rich.console import Console, RenderableType

from szgen_lab.progress import Progress


def show(view: RenderableType) -> None:
    _tolerate_any_encoding()
    # In a pipe nobody is looking at a window, and a folded cell would break `grep`.
    Console(width=None if sys.stdout.isatty() else 200, highlight=False).print(view)


def show_text(text: str) -> None:
    """Unwrapped, so that it can be saved as a file."""
    _tolerate_any_encoding()
    print(_inert(text.replace("\r\n", "\n")), end="")


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def complain(message: str) -> None:
    print(_inert(message), file=sys.stderr)


def _inert(text: str) -> str:
    """Without the characters that could repaint the terminal or reorder a line."""
    return "".join(c if c.isprintable() or c in "\n\t\xa0" else "?" for c in text)


def _tolerate_any_encoding() -> None:
    # A pipe on Windows cannot encode the likes of ≤, which prompts and reasons hold.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@contextlib.contextmanager
def working() -> Iterator[Progress]:
    """Progress as one line that is rewritten: an animation's thread would disturb the timing."""
    is_terminal = sys.stderr.isatty()

    def show_step(text: str, fraction: float) -> None:
        if is_terminal:
            print(f"\r\x1b[K{fraction:4.0%} {_inert(text)}", end="", file=sys.stderr, flush=True)

    try:
        yield Progress(show_step)
    finally:
        if is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextlib.contextmanager
def plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield
        finally:
            for message in dict.fromkeys(str(warning.message) for warning in caught):
                complain(f"Warning: {message}")
