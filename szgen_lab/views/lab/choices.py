"""What the pickers say, and the field and prompt that follow from it."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from szgen_lab.agents import DEFAULT_AGENT, AgentSettings, Request, agents
from szgen_lab.errors import InputError
from szgen_lab.fields import DEFAULT_FIELD, ErrorBound, Field, load_field
from szgen_lab.kernels import DEFAULT_KERNEL, find_kernel
from szgen_lab.prompting import DEFAULT_TIER
from szgen_lab.study.inventory import why_unavailable
from szgen_lab.targets import DEFAULT_TARGET, find_target, targets

OWN_FILE = "your file"
"""As a tier or a field."""
FROM_HISTORY = "from history"
"""As an agent: the code is that of a stored trial."""

_BOXES = {
    "--agent": "the agent",
    "--model": "“Model”",
    "--base-url": "“Base URL”",
    "--shape": "“Shape”",
    "--dtype": "“Type”",
    "--fill": "“Fill value”",
    "--abs": "“absolute”",
}


@dataclass(frozen=True)
class Choices:
    """All text, as typed."""

    kernel: str = DEFAULT_KERNEL
    target: str = DEFAULT_TARGET
    agent: str = DEFAULT_AGENT
    tier: str = DEFAULT_TIER
    prompt_file: str = ""
    field: str = DEFAULT_FIELD
    field_file: str = ""
    shape: str = ""
    dtype: str = ""
    fill: str = ""
    bound: str = "1e-3"
    bound_kind: str = "relative"
    model: str = ""
    base_url: str = ""
    chat_model: str = ""
    """The inbox's own, so that a name typed for another agent is never credited with a pasted reply."""

    @property
    def calls_a_model(self) -> bool:
        return self.agent not in ("recorded", "inbox", FROM_HISTORY)

    def error_bound(self) -> ErrorBound:
        return ErrorBound.of(rel=self.bound) if self.bound_kind == "relative" else ErrorBound.of(absolute=self.bound)

    def load_field(self) -> Field:
        if self.field != OWN_FILE:
            return _loaded(self.field)
        path = _existing(self.field_file, "your .npy or raw file")
        try:
            fills = tuple(float(word) for word in self.fill.replace(",", " ").split())
        except ValueError as error:
            raise InputError(f"A fill value must be a number such as 1e35, not '{self.fill}'.") from error
        status = path.stat()
        return _loaded(
            path, self.shape.strip() or None, self.dtype or None, fills, (status.st_mtime_ns, status.st_size)
        )

    def request(self, dtype: str) -> Request:
        tier = self.tier
        if tier == OWN_FILE:
            _existing(self.prompt_file, "your prompt file")
            tier = self.prompt_file.strip()
        settings = AgentSettings()
        if self.calls_a_model:
            settings = AgentSettings(self.model.strip() or None, self.base_url.strip() or None)
        elif self.agent == "inbox":
            settings = AgentSettings(self.chat_model.strip() or None)
        return Request(find_kernel(self.kernel), find_target(self.target), tier, dtype, settings)


def lacks() -> dict[str, str]:
    """Why each target or agent that needs something cannot run here, by its name."""
    reasons = {name: why_unavailable(target) for name, target in targets().items()}
    for name, agent in agents().items():
        try:
            is_ready, detail = agent.status()
        except InputError as error:
            is_ready, detail = False, str(error)
        reasons[name] = None if is_ready else detail
    return {name: in_the_labs_words(reason) for name, reason in reasons.items() if reason}


def in_the_labs_words(message: object) -> str:
    """The engine's messages name command-line options, where the lab has boxes."""
    return re.sub(r"(?<!\S)--[a-z-]+", lambda option: _BOXES.get(option[0], option[0]), str(message))


def _existing(typed: str, what: str) -> Path:
    if not typed.strip():
        raise InputError(f"Give the path of {what}.")
    try:
        path = Path(typed.strip()).expanduser()
    except RuntimeError as error:
        raise InputError(f"There is no file {typed}.") from error
    if not path.is_file():
        raise InputError(f"There is no file {path.absolute()}.")
    return path


@functools.lru_cache(maxsize=1)
def _loaded(
    data: str | Path,
    shape: str | None = None,
    dtype: str | None = None,
    fills: tuple[float, ...] = (),
    file_version: tuple[int, int] | None = None,
) -> Field:
    """Every keystroke in a picker asks for the field. `file_version` only keeps a rewritten file from being missed."""
    return load_field(data, shape=shape, dtype=dtype, fill=fills)
