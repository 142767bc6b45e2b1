"""Turns one of our sources into the self-contained file that any candidate must be."""

import re
from pathlib import Path

from szgen_lab.kernels.signature import VALUE_C_TYPES

_LOCAL_INCLUDE = re.compile(r'^#include "([^"]+)"\n', re.MULTILINE)


def assemble(path: Path, dtype: str) -> str:
    """Inlines each quoted include once, and spells out `value_t` and `VALUE_BITS`."""
    text = _inline(path, set())
    if re.search(r"\bVALUE_BITS\b", text):
        text = f"#define VALUE_BITS {dtype.removeprefix('float')}\n{text}"
    return re.sub(r"\bvalue_t\b", VALUE_C_TYPES[dtype], text)


def _inline(path: Path, seen: set[Path]) -> str:
    if path.resolve() in seen:
        return ""
    seen.add(path.resolve())
    return _LOCAL_INCLUDE.sub(lambda match: _inline(path.parent / match[1], seen), path.read_text(encoding="utf-8"))
