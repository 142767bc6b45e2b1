"""Runs untrusted commands without the user's files, keys or network."""

from szgen_lab.sandbox.compiler import Compiler, build_program, find_compiler
from szgen_lab.sandbox.isolation import Sandbox, find_sandbox
from szgen_lab.sandbox.process import OUTPUT_LIMIT_BYTES, Confined, Limits

__all__ = [
    "OUTPUT_LIMIT_BYTES",
    "Compiler",
    "Confined",
    "Limits",
    "Sandbox",
    "build_program",
    "find_compiler",
    "find_sandbox",
]
