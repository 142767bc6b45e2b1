"""Codecs side by side on one field, and one kernel on growing teams."""

from szgen_lab.comparison.comparing import compare
from szgen_lab.comparison.datasets import rows
from szgen_lab.comparison.scalability import scaling

__all__ = ["compare", "rows", "scaling"]
