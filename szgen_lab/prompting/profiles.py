"""The hardware that a prompt describes: this machine, or a named profile."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from szgen_lab.errors import InputError, choose
from szgen_lab.hardware import this_machine
from szgen_lab.resources import read_yaml, shipped

DETECTED = "detected"


@dataclass(frozen=True)
class Profile:
    name: str
    description: str
    features: tuple[str, ...]


def prompt_folders() -> list[Path]:
    """A file in the folder that SZGEN_PROMPTS names replaces the shipped one."""
    own = os.environ.get("SZGEN_PROMPTS")
    if own and not Path(own).is_dir():
        raise InputError(f"SZGEN_PROMPTS names {own}, which is not a folder.")
    return [Path(own), shipped("prompts")] if own else [shipped("prompts")]


def _named() -> dict[str, Any]:
    files = (folder / "hardware.yaml" for folder in prompt_folders())
    return dict(read_yaml(next(file for file in files if file.exists()), "list of hardware profiles"))


def profile_names() -> list[str]:
    return [DETECTED, *_named()]


def find_profile(name: str) -> Profile:
    name = choose("hardware profile", name, profile_names())
    if name != DETECTED:
        entry = _named()[name]
        return Profile(name, entry["description"], tuple(entry["features"]))
    machine = this_machine()
    facts = [f"{machine.cpu} ({machine.architecture}) with {machine.cpus} usable CPUs"]
    facts += [f"instruction sets {', '.join(machine.features)}"] if machine.features else []
    facts += [f"L{level} cache {size >> 10} KiB" for level, size in enumerate(machine.cache_bytes, 1)]
    return Profile(DETECTED, "; ".join(facts) + ".", machine.features)
