"""One long call on a background thread, so that the widgets stay alive."""

import threading
import traceback
from collections.abc import Callable

from szgen_lab.errors import Cancelled, InputError, Unavailable
from szgen_lab.progress import Progress
from szgen_lab.views.lab.choices import in_the_labs_words


class Job:
    """The callbacks run on the job's thread."""

    def __init__(
        self, work: Callable[[Progress], None], on_step: Callable[[], None], on_end: Callable[[], None]
    ) -> None:
        self.step, self.fraction = "Starting", 0.0
        self.is_running = True
        self.problem = ""
        """Why it ended early."""
        self._work, self._on_step, self._on_end = work, on_step, on_end
        self._progress = Progress(self._note_step)
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def cancel(self) -> None:
        self._progress.cancel()

    def wait(self) -> None:
        self._thread.join()

    def _note_step(self, step: str, fraction: float) -> None:
        if (step, fraction) != (self.step, self.fraction):
            self.step, self.fraction = step, fraction
            self._on_step()

    def _run(self) -> None:
        try:
            self._work(self._progress)
        except Cancelled:
            self.problem = "Cancelled. No trial was stored."
        except (InputError, Unavailable, OSError) as error:
            self.problem = in_the_labs_words(error)
        except Exception:
            # Jupyter shows nothing that a widget's thread raises.
            self.problem = f"The lab itself failed, which says nothing about the code:\n{traceback.format_exc()}"
        self.is_running = False
        self._on_end()
