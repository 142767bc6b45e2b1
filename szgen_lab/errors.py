"""The ways in which a request ends without a verdict on the candidate."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad usage or bad input. The message names the cause and the remedy."""


class Unavailable(RuntimeError):
    """This machine lacks something that judging needs. The message says how to get it."""


class Cancelled(Exception):
    """The user stopped the run."""


def choose(kind: str, name: str, choices: Iterable[str]) -> str:
    """The choice that `name` spells, ignoring letter case and hyphen against underscore."""
    known = {choice.lower().replace("-", "_"): choice for choice in choices}
    wanted = name.strip().lower().replace("-", "_")
    if wanted in known:
        return known[wanted]
    nearest = difflib.get_close_matches(wanted, known, n=1)
    hint = f" Did you mean '{known[nearest[0]]}'?" if nearest else ""
    raise InputError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(known.values())}.")
