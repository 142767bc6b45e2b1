"""A prompt: the task, interface and rules that every tier shares, and one tier's guidance."""

import os
from dataclasses import dataclass
from pathlib import Path

import jinja2

from szgen_lab.errors import InputError, choose
from szgen_lab.kernels import Kernel
from szgen_lab.prompting.profiles import DETECTED, find_profile, prompt_folders
from szgen_lab.resources import read_text
from szgen_lab.targets import Target

TIERS = ("regular", "knowledgeable", "expert")
DEFAULT_TIER = "expert"


@dataclass(frozen=True)
class Prompt:
    text: str
    kernel: str
    target: str
    tier: str
    dtype: str
    profile: str
    promised_features: tuple[str, ...]
    """The instruction sets that the text told the model it could use."""
    entry_points: tuple[str, ...]


def build_prompt(
    kernel: Kernel, target: Target, tier: str | os.PathLike[str], dtype: str = "float32", profile: str = DETECTED
) -> Prompt:
    """`tier` is a tier's name, or a file whose text becomes the guidance as it stands."""
    hardware, functions = find_profile(profile), kernel.functions(dtype)
    context = {
        "kernel": kernel,
        "target": target,
        "dtype": dtype,
        "hardware": hardware.description,
        "prototypes": [function.prototype(target.extra_parameters) for function in functions],
    }
    tier = os.fspath(tier)
    if tier.lower() not in TIERS and (Path(tier).suffix or len(Path(tier).parts) > 1 or Path(tier).is_file()):
        guidance = read_text(tier, "prompt file")
        if not guidance.strip():
            raise InputError(f"The prompt file {tier} is empty.")
    else:
        tier = choose("tier", tier, TIERS)
        guidance = _render(f"tiers/{tier}.md", kernel, context)
    text = _render("task.md", kernel, context | {"guidance": guidance})
    promised = hardware.features if hardware.description in text else ()
    names = tuple(function.name for function in functions)
    return Prompt(text, kernel.name, target.name, tier, dtype, hardware.name, promised, names)


def _render(template: str, kernel: Kernel, context: dict[str, object]) -> str:
    # A user's own kernel keeps its expert guidance in its folder.
    own = kernel.folder / "expert.md"
    own_templates = {f"expert/{kernel.name}.md": read_text(own, "expert guidance")} if own.exists() else {}
    loaders = [jinja2.DictLoader(own_templates), jinja2.FileSystemLoader(prompt_folders(), encoding="utf-8-sig")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    try:
        return environment.get_template(template).render(context)
    except jinja2.TemplateError as error:
        raise InputError(f"The prompt template {template} cannot be filled in: {error}") from error
