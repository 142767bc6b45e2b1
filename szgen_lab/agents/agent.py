"""What an agent is given and what it must provide."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from szgen_lab.agents.generation import Generation
from szgen_lab.errors import InputError
from szgen_lab.kernels import Kernel
from szgen_lab.progress import Progress
from szgen_lab.prompting import DETECTED, Prompt, Start, build_prompt
from szgen_lab.targets import Target


class AwaitingReply(Exception):
    """The prompt is out and a person has yet to bring the reply. The message says where."""


@dataclass(frozen=True)
class AgentSettings:
    model: str | None = None
    base_url: str | None = None
    profile: str | None = None
    """The hardware that the prompt describes; by default this machine."""
    max_calls: int | None = None
    """The most model calls that one trial may take."""
    inbox: str | os.PathLike[str] = "szgen-inbox"
    reply: str | None = None
    """Pasted text for the inbox, in place of a file."""
    origin: str | None = None
    """Where an inbox reply came from, for the record."""

    def __post_init__(self) -> None:
        if self.max_calls is not None and self.max_calls < 1:
            raise InputError(f"max_calls must be at least 1, not {self.max_calls}.")


@dataclass(frozen=True, eq=False)
class Request:
    kernel: Kernel
    target: Target
    tier: str
    dtype: str
    settings: AgentSettings
    samples: int = 1
    start: Start = field(default_factory=Start)

    def prompt(self, profile: str | None = None) -> Prompt:
        profile = profile or self.settings.profile or DETECTED
        return build_prompt(self.kernel, self.target, self.tier, self.dtype, profile, self.start)


class Agent(ABC):
    name: str
    summary: str

    @abstractmethod
    def status(self) -> tuple[bool, str]:
        """Whether it can run here with no further set-up, and what it has or lacks."""

    @abstractmethod
    def validate(self, request: Request) -> None:
        """Raises `InputError` if it could not serve every sample of `request`. It spends and writes nothing."""

    @abstractmethod
    def generate(self, request: Request, sample: int, progress: Progress) -> Generation: ...

    def prompt(self, request: Request) -> Prompt:
        """The prompt that `generate` would answer."""
        return request.prompt()
