"""How large a field may be."""

import math
from collections.abc import Sequence

from szgen_lab.errors import InputError
from szgen_lab.hardware import available_memory_bytes

# Judging holds the field, inputs derived from it, and the outputs or streams of three programs.
MEMORY_PER_FIELD_BYTE = 10


def require_room(name: str, shape: Sequence[int], item_bytes: int) -> None:
    """Refuses, before a byte is read, a field that judging could not hold in memory."""
    field_bytes, available = math.prod(shape) * item_bytes, available_memory_bytes()
    if field_bytes == 0:
        raise InputError(f"{name} holds no values: its shape is {tuple(shape)}.")
    if available is not None and field_bytes * MEMORY_PER_FIELD_BYTE > available:
        raise InputError(
            f"{name} is {size_text(field_bytes)}, and the limit is a tenth of the free memory, here "
            f"{size_text(available / MEMORY_PER_FIELD_BYTE)}. Use a part of it, or a machine with more memory."
        )


def size_text(size_bytes: float) -> str:
    return f"{size_bytes / 2**30:.2f} GiB" if size_bytes >= 2**30 else f"{size_bytes / 2**20:.1f} MiB"
