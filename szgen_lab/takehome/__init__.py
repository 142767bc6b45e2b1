"""Code that passed, for use outside the lab: as a source file, or as a Python function."""

from szgen_lab.takehome.exporting import Exported, export
from szgen_lab.takehome.loading import load_kernel

__all__ = ["Exported", "export", "load_kernel"]
