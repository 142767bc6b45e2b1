"""Builds prompts from the plain-text templates in `prompts/`."""

from szgen_lab.prompting.profiles import DETECTED, profile_names
from szgen_lab.prompting.prompt import DEFAULT_TIER, TIERS, Prompt, build_prompt

__all__ = ["DEFAULT_TIER", "DETECTED", "TIERS", "Prompt", "build_prompt", "profile_names"]
