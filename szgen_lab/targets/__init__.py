"""Architectures and programming models. Each module here that defines `TARGET` is one."""

import importlib
import pkgutil

from szgen_lab.errors import choose
from szgen_lab.targets.target import Target, Team, Toolchain

DEFAULT_TARGET = "openmp"
__all__ = ["DEFAULT_TARGET", "Target", "Team", "Toolchain", "find_target", "targets"]


def targets() -> dict[str, Target]:
    """By name, the default first."""
    modules = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    found = [module.TARGET for module in modules if hasattr(module, "TARGET")]
    return {target.name: target for target in sorted(found, key=lambda target: target.name != DEFAULT_TARGET)}


def find_target(target: Target | str) -> Target:
    return target if isinstance(target, Target) else targets()[choose("target", target, targets())]
