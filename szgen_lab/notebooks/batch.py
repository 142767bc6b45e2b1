"""The lab without a browser."""

import datetime
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jupyter_client.manager import AsyncKernelManager
from traitlets.config import Config

from szgen_lab.errors import Unavailable
from szgen_lab.judge import JudgeOptions
from szgen_lab.notebooks.copies import DEFAULT_FOLDER, copy_notebooks
from szgen_lab.notebooks.kernelspec import ThisEnvironment
from szgen_lab.progress import Progress
from szgen_lab.prompting import TIERS
from szgen_lab.resources import shipped
from szgen_lab.study.inventory import why_unavailable
from szgen_lab.study.running import run
from szgen_lab.study.store import Store, StoreLike
from szgen_lab.study.trial import Trial
from szgen_lab.targets import DEFAULT_TARGET, find_target


@dataclass(frozen=True)
class Demo:
    trials: list[Trial]
    notebook: Path


def demo(
    folder: str | os.PathLike[str] = DEFAULT_FOLDER,
    *,
    options: JudgeOptions | None = None,
    store: StoreLike = None,
    progress: Progress | None = None,
) -> Demo:
    """Judges the recorded reply of each tier of the default task, and leaves a notebook of them in `folder`."""
    if lack := why_unavailable(find_target(DEFAULT_TARGET)):
        raise Unavailable(lack)
    destination, opened, progress = copy_notebooks(folder), Store.of(store), progress or Progress()
    trials = [
        trial for tier in TIERS for trial in run(tier=tier, options=options, store=opened, progress=_of(tier, progress))
    ]
    progress.step("Drawing the charts", 0.95)
    notebook = destination / f"demo-{datetime.datetime.now():%Y%m%d-%H%M%S}.ipynb"
    _execute("report.ipynb", notebook, {"store": str(opened.folder), "ids": " ".join(trial.id for trial in trials)})
    return Demo(trials, notebook)


def _of(tier: str, whole: Progress) -> Progress:
    return Progress(lambda text, done: whole.step(f"{tier}: {text}", 0.95 * (TIERS.index(tier) + done) / len(TIERS)))


class _Kernel(AsyncKernelManager):
    def _kernel_spec_manager_default(self) -> ThisEnvironment:
        return ThisEnvironment()


def _execute(name: str, output: Path, parameters: dict[str, Any]) -> None:
    import papermill

    # Sockets in a private folder: over TCP, other users of the machine could listen in.
    with tempfile.TemporaryDirectory(prefix="szgen-") as private:
        config = Config({"KernelManager": {"transport": "ipc", "ip": f"{private}/kernel"}})
        papermill.execute_notebook(
            shipped("notebooks", name),
            output,
            parameters,
            progress_bar=False,
            kernel_manager_class=_Kernel,
            config=config,
        )
