"""The user's own copies of the shipped notebooks."""

import json
import os
import warnings
from pathlib import Path

from szgen_lab.errors import InputError
from szgen_lab.resources import shipped, written_atomically

DEFAULT_FOLDER = "szgen-notebooks"


def copy_notebooks(folder: str | os.PathLike[str] = DEFAULT_FOLDER) -> Path:
    """Copies those that are missing, and returns the folder's full path. A file that exists is never replaced."""
    destination = Path(folder).expanduser().resolve()
    if destination == shipped("notebooks"):
        raise InputError(f"{folder} holds the shipped notebooks. Name another folder for your copies.")
    for original in sorted(shipped("notebooks").glob("*.ipynb")):
        copy = destination / original.name
        try:
            if not copy.exists():
                with written_atomically(copy) as partial:
                    partial.write_bytes(original.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot copy the notebooks to {destination}: {error.strerror}.") from error
        if _cell_texts(copy) != _cell_texts(original):
            warnings.warn(
                f"Kept {copy}, which differs from the shipped one. Move it away for a new copy.", stacklevel=2
            )
    return destination


def _cell_texts(notebook: Path) -> list[str] | None:
    """Running a notebook changes its outputs and metadata, and that is no edit."""
    try:
        return ["".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]]
    except (OSError, ValueError, KeyError, TypeError):
        return None
