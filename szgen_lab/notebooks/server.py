"""JupyterLab, set up so that the lab's notebook opens running."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager

from szgen_lab.notebooks.copies import DEFAULT_FOLDER, copy_notebooks
from szgen_lab.notebooks.kernelspec import ThisEnvironment
from szgen_lab.study.store import Store, StoreLike

_EXTENSIONS = Path(__file__).with_name("extensions")


class KernelsInThisFolder(AsyncMappingKernelManager):
    """Not in the notebook's folder: the store, model settings and relative paths must be the command line's."""

    def cwd_for_path(self, path: str, **kwargs: Any) -> str:
        return str(Path.cwd())


def serve_lab(
    folder: str | os.PathLike[str] = DEFAULT_FOLDER, jupyter_options: Sequence[str] = (), *, store: StoreLike = None
) -> None:
    """Copies the notebooks to `folder` and serves them until Jupyter is stopped."""
    from jupyterlab.labapp import LabApp

    os.environ["SZGEN_STORE"] = str(Store.of(store).folder)
    LabApp.launch_instance([*jupyter_arguments(copy_notebooks(folder)), *jupyter_options])


def jupyter_arguments(folder: Path) -> list[str]:
    here = Path.cwd().resolve()
    # Jupyter serves nothing outside its root, and nothing in a hidden folder.
    is_served = folder.is_relative_to(here) and not any(part[0] == "." for part in folder.relative_to(here).parts)
    root = here if is_served else folder
    settings = {
        "ServerApp.root_dir": root,
        "ServerApp.allow_root": True,
        "ServerApp.kernel_manager_class": f"{__name__}.{KernelsInThisFolder.__name__}",
        "ServerApp.kernel_spec_manager_class": f"{ThisEnvironment.__module__}.{ThisEnvironment.__name__}",
        "LabApp.default_url": "/lab/tree/" + quote((folder / "lab.ipynb").relative_to(root).as_posix()),
        "LabApp.extra_labextensions_path": _EXTENSIONS,
    }
    return [f"--{name}={value}" for name, value in settings.items()]
