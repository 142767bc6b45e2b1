"""One generation and one judging of it."""

import uuid
from dataclasses import dataclass, field
from typing import Any

from szgen_lab.agents import Generation
from szgen_lab.agents.generation import now
from szgen_lab.judge import Result
from szgen_lab.resources import digest


@dataclass(frozen=True)
class Trial:
    generation: Generation
    result: Result
    created: str = field(default_factory=now)
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.generation.warnings + self.result.warnings

    def summary(self) -> dict[str, Any]:
        """What `szgen run --json` and `szgen report --json` print: the result, and how its code came about."""
        generation = self.generation
        return self.result.to_json() | {
            "id": self.id,
            "created": self.created,
            "agent": generation.agent,
            "model": generation.model,
            "tier": generation.prompt.tier,
            "start": generation.prompt.start,
            "start_digest": digest(generation.prompt.start_code) if generation.prompt.start_code else None,
            "profile": generation.prompt.profile,
            "prompt_digest": digest(generation.prompt.text),
            "sample": generation.sample,
            "model_calls": len(generation.exchanges),
            "input_tokens": generation.total("input_tokens"),
            "output_tokens": generation.total("output_tokens"),
            "cost_usd": generation.total("cost_usd"),
            "origin": generation.origin,
            "replayed": generation.replayed,
            "generation": generation.id,
            "generated": generation.created,
            "warnings": self.warnings,
        }
