"""Progress reports out of a long call, and cancellation into it."""

import threading
from collections.abc import Callable

from szgen_lab.errors import Cancelled


class Progress:
    """`on_step(text, fraction)` runs on the working thread; `cancel` may be called from any other."""

    def __init__(self, on_step: Callable[[str, float], None] | None = None) -> None:
        self._on_step = on_step
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def raise_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def step(self, text: str, fraction: float) -> None:
        self.raise_if_cancelled()
        if self._on_step:
            self._on_step(text, fraction)
