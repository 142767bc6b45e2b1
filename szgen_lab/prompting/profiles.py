"""The hardware that a prompt describes: this machine, or a named profile."""

import os
from dataclasses import dataclass
from pathlib import Path

from szgen_lab.errors import InputError, choose
from szgen_lab.hardware import this_machine
from szgen_lab.resources import read_yaml, shipped, user_path

DETECTED = "detected"


@dataclass(frozen=True)
class Profile:
    name: str
    description: str
    features: tuple[str, ...]


def prompt_folders() -> list[Path]:
    """A file in the folder that SZGEN_PROMPTS names replaces the shipped one."""
    own = os.environ.get("SZGEN_PROMPTS")
    if own and not user_path(own).is_dir():
        raise InputError(f"SZGEN_PROMPTS names {own}, which is not a folder.")
    return [user_path(own), shipped("prompts")] if own else [shipped("prompts")]


def _named() -> dict[str, Profile]:
    """A user's profiles add to the shipped ones, which the recorded replies need."""
    profiles: dict[str, Profile] = {}
    for file in (folder / "hardware.yaml" for folder in reversed(prompt_folders())):
        entries = (read_yaml(file, "list of hardware profiles") if file.exists() else None) or {}
        if not isinstance(entries, dict):
            raise InputError(f"{file} must map each profile's name to its description and features.")
        profiles |= {str(name): _profile(str(name), entry, file) for name, entry in entries.items()}
    return profiles


def _profile(name: str, entry: object, file: Path) -> Profile:
    match entry:
        case {"description": str(description), "features": list(features)} if description.strip():
            return Profile(name, description.strip(), tuple(str(feature).lower() for feature in features))
    raise InputError(f"{name} in {file} needs a description, and features as a list such as [avx2, fma].")


def profile_names() -> list[str]:
    return [DETECTED, *_named()]


def find_profile(name: str) -> Profile:
    name = choose("hardware profile", name, profile_names())
    if name != DETECTED:
        return _named()[name]
    machine = this_machine()
    facts = [f"{machine.cpu} ({machine.architecture}) with {machine.cpus} usable CPUs"]
    facts += [f"instruction sets {', '.join(machine.features)}"] if machine.features else []
    facts += [f"L{level} cache {size >> 10} KiB" for level, size in enumerate(machine.cache_bytes, 1)]
    return Profile(DETECTED, "; ".join(facts) + ".", machine.features)
