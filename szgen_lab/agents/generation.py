"""What an agent produced for one prompt, before any judging."""

import dataclasses
import datetime
import uuid
from dataclasses import dataclass, field
from typing import Any

from szgen_lab.agents.extract import extract_code
from szgen_lab.models import Exchange
from szgen_lab.prompting import Prompt
from szgen_lab.verdicts import Verdict


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Generation:
    prompt: Prompt
    agent: str
    model: str | None
    origin: str
    sample: int = 0
    exchanges: tuple[Exchange, ...] = ()
    source: str = ""
    failure: Verdict | None = None
    """Set, with `reason`, when there is no source to judge."""
    reason: str = ""
    replayed: bool = False
    parent: str | None = None
    warnings: tuple[str, ...] = ()
    created: str = field(default_factory=now)
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])
    """The same in every trial of one reply, so that judging it twice never makes two samples."""

    def answered(self, exchange: Exchange) -> "Generation":
        """This generation with one reply, and the source found in it."""
        source, failure, reason = "", None, ""
        if exchange.finish_reason == "length":
            failure, reason = Verdict.TRUNCATED, "The reply hit the token limit. Raise it in the model's settings."
        elif exchange.finish_reason == "content_filter":
            failure, reason = Verdict.AGENT_ERROR, "The endpoint's content filter cut the reply."
        elif not (source := extract_code(exchange.reply, self.prompt.entry_points)):
            failure, reason = Verdict.NO_CODE, f"The reply has no code that defines {self.prompt.entry_points[0]}."
        return dataclasses.replace(self, exchanges=(exchange,), source=source, failure=failure, reason=reason)

    def edited(self, source: str) -> "Generation":
        """A user's edit, which is credited to no model or agent."""
        origin = f"edited by the user, from {self.model or self.agent}"
        return Generation(self.prompt, "edited", None, origin, source=source, parent=self.id)

    def total(self, quantity: str) -> float | None:
        """The sum of an `Exchange` attribute over the calls; None if any call's is unknown."""
        values = [getattr(exchange, quantity) for exchange in self.exchanges]
        return None if not values or None in values else sum(values)

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Generation":
        prompt: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in record["prompt"].items()
        }
        parsed: dict[str, Any] = {
            "prompt": Prompt(**prompt),
            "exchanges": tuple(Exchange(**exchange) for exchange in record["exchanges"]),
            "failure": record["failure"] and Verdict(record["failure"]),
            "warnings": tuple(record["warnings"]),
        }
        return cls(**record | parsed)
