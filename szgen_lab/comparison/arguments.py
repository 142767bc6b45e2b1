"""Arguments that may be one thing or several, as Python, the command line and Papermill hand them over."""

import re
from collections.abc import Iterable
from typing import Any

from szgen_lab.errors import InputError


def listed(given: Any) -> list[Any]:
    """Papermill's `-p` makes text of a list, so text is cut at commas."""
    if given is None:
        return []
    if isinstance(given, str):
        return [item for item in re.split(r"\s*,\s*", given.strip().removeprefix("[").removesuffix("]")) if item]
    return list(given) if isinstance(given, Iterable) else [given]


def count(name: str, given: Any) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", str(given)) or int(given) < 1:
        raise InputError(f"{name} must be a whole number above 0, not {given}.")
    return int(given)


def seconds(name: str, given: float) -> float:
    if not given > 0:
        raise InputError(f"{name} must be above 0, not {given}.")
    return given
