"""A kernel's entry points, parsed from their C prototypes."""

import re
from dataclasses import dataclass

from szgen_lab.errors import InputError

VALUE_C_TYPES = {"float32": "float", "float64": "double"}
_NUMPY_TYPES = {"float": "float32", "double": "float64"} | {
    f"{sign}int{bits}_t": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


@dataclass(frozen=True)
class Parameter:
    """A `const` pointer is an input, any other pointer an output, and the rest are scalars."""

    name: str
    c_type: str
    is_pointer: bool
    is_const: bool

    @property
    def is_input(self) -> bool:
        return self.is_pointer and self.is_const

    @property
    def is_output(self) -> bool:
        return self.is_pointer and not self.is_const

    @property
    def dtype(self) -> str:
        return _NUMPY_TYPES[self.c_type]

    @property
    def is_real(self) -> bool:
        return not self.is_pointer and self.dtype.startswith("float")

    def __str__(self) -> str:
        return f"{'const ' * self.is_const}{self.c_type} {'*' * self.is_pointer}{self.name}"


@dataclass(frozen=True)
class Function:
    name: str
    returns: str
    parameters: tuple[Parameter, ...]

    @classmethod
    def parse(cls, prototype: str, dtype: str) -> "Function":
        """`value_t` stands for the task's value type."""
        match = re.fullmatch(r"(void|int64_t) (\w+)\((.*)\)", prototype.replace("value_t", VALUE_C_TYPES[dtype]))
        found = [re.fullmatch(r"\s*(const )?(\w+) (\*?)(\w+)", text) for text in match[3].split(",")] if match else []
        parameters = [Parameter(p[4], p[2], bool(p[3]), bool(p[1])) for p in found if p and p[2] in _NUMPY_TYPES]
        if not match or len(parameters) < len(found):
            raise InputError(f"Cannot read '{prototype}'. Write it like: void f(const float *x, int32_t *q, int64_t n)")
        return cls(match[2], match[1], tuple(parameters))

    def prototype(self, extra_parameters: tuple[str, ...] = ()) -> str:
        return f"{self.returns} {self.name}({', '.join([*map(str, self.parameters), *extra_parameters])});"
