"""Replays real model replies that ship with the lab. They are judged afresh, here."""

import dataclasses
import json
from pathlib import Path

from szgen_lab.agents.agent import Agent, Request
from szgen_lab.agents.generation import Generation
from szgen_lab.errors import InputError
from szgen_lab.progress import Progress
from szgen_lab.prompting import REFERENCE, Prompt
from szgen_lab.resources import shipped

RECORDED_STORE = shipped("datasets", "recorded")
_ADVICE = "Use --agent inbox or single-shot for a new reply."


class Recorded(Agent):
    name = "recorded"
    summary = "Real model replies that ship with the lab, judged live"

    def status(self) -> tuple[bool, str]:
        count = len(_files("*"))
        return count > 0, f"{count} replies; needs no key."

    def validate(self, request: Request) -> None:
        self._recordings(request)

    def prompt(self, request: Request) -> Prompt:
        return self._recordings(request)[0].prompt

    def generate(self, request: Request, sample: int, progress: Progress) -> Generation:
        recording = self._recordings(request)[sample]
        replay = recording.answered(recording.exchanges[-1])
        warnings = list(replay.warnings)
        if request.prompt(recording.prompt.profile).text != recording.prompt.text:
            warnings.append(
                f"Today's prompt for the profile {recording.prompt.profile} differs from the one that this reply "
                f"answered on {recording.created[:10]}. The trial keeps the one that it answered."
            )
        return dataclasses.replace(replay, agent=self.name, sample=sample, replayed=True, warnings=tuple(warnings))

    def _recordings(self, request: Request) -> list[Generation]:
        asked, settings = request.prompt(), request.settings
        if asked.start != REFERENCE:
            raise InputError(f"The recorded replies start from the reference, not from {asked.start}. {_ADVICE}")
        if asked.kernel not in (recorded := recorded_kernels()):
            raise InputError(f"No reply is recorded for {asked.kernel}, only for {', '.join(recorded)}. {_ADVICE}")
        task = f"{asked.kernel} on {asked.target} at the tier {asked.tier}"
        records = (json.loads(path.read_bytes()) for path in _files(f"*-{asked.kernel}-{asked.target}-*"))
        generations = {record["generation"]["id"]: Generation.from_json(record["generation"]) for record in records}
        found = [generation for generation in generations.values() if generation.prompt.tier == asked.tier]
        if not found:
            raise InputError(f"No reply is recorded for {task}. {_ADVICE}")
        first = found[0]
        if request.kernel.has_value_type and asked.dtype != first.prompt.dtype:
            raise InputError(
                f"The recorded replies are for {first.prompt.dtype}, and the field is {asked.dtype}. {_ADVICE}"
            )
        if settings.base_url or settings.model not in (None, first.model):
            raise InputError(f"The recorded agent calls no model; it replays replies of {first.model}. {_ADVICE}")
        if settings.profile not in (None, first.prompt.profile):
            raise InputError(f"The replies were recorded for the profile {first.prompt.profile}. {_ADVICE}")
        if request.samples > len(found):
            raise InputError(f"{request.samples} samples were asked for, and {task} has {len(found)}. {_ADVICE}")
        return found


def recorded_kernels() -> list[str]:
    """The store names a file TIME-KERNEL-TARGET-ID."""
    return sorted({path.name.split("-")[1] for path in _files("*-*-*-*")})


def _files(pattern: str) -> list[Path]:
    return sorted((RECORDED_STORE / "trials").glob(f"{pattern}.json"))


AGENT = Recorded()
