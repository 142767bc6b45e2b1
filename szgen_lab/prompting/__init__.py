"""Builds prompts from the plain-text templates in `prompts/`."""

from szgen_lab.prompting.profiles import DETECTED, profile_names
from szgen_lab.prompting.prompt import DEFAULT_TIER, TIERS, Prompt, build_prompt
from szgen_lab.prompting.start import REFERENCE, Start

__all__ = ["DEFAULT_TIER", "DETECTED", "REFERENCE", "TIERS", "Prompt", "Start", "build_prompt", "profile_names"]
