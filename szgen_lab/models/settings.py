"""Where a model is served, which key it takes and what it costs."""

import dataclasses
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from szgen_lab.errors import InputError, choose
from szgen_lab.resources import read_yaml

SETTINGS_FILE = "szgen-models.yaml"
_NUMBERS = ("input_usd_per_million", "output_usd_per_million", "timeout_s")


@dataclass(frozen=True)
class Model:
    name: str
    served_as: str | None = None
    """The endpoint's name for it, if that is another."""
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    input_usd_per_million: float | None = None
    output_usd_per_million: float | None = None
    timeout_s: float = 600
    request: dict[str, Any] = dataclasses.field(default_factory=dict)
    """Further fields of the request, such as temperature. None is sent by default: many models reject them."""

    @property
    def api_key(self) -> str:
        return os.environ.get(self.api_key_env, "").strip()

    @property
    def endpoint(self) -> str:
        """The server's name, without any credentials that its URL holds."""
        return urlsplit(self.base_url or "https://api.openai.com").netloc.rpartition("@")[2]

    def cost_usd(self, input_tokens: int | None, output_tokens: int | None) -> float | None:
        """None, not 0, where the price or the usage is unknown."""
        if input_tokens is None or self.input_usd_per_million is None:
            return None
        if output_tokens is None or self.output_usd_per_million is None:
            return None
        return (input_tokens * self.input_usd_per_million + output_tokens * self.output_usd_per_million) / 1e6


def model_names() -> list[str]:
    return list(_settings())


def find_model(name: str | None, base_url: str | None = None) -> Model:
    """A model of the settings file, or any other name; `base_url` overrides the file's."""
    if not name:
        raise InputError("Name a model with --model, and its server with --base-url if that is not OpenAI's.")
    listed = {key.lower(): model for key, model in _settings().items()}
    model = listed.get(name.lower(), Model(name))
    model = dataclasses.replace(model, base_url=base_url or model.base_url or os.environ.get("OPENAI_BASE_URL"))
    if model.base_url and not model.base_url.lower().startswith(("http://", "https://")):
        raise InputError("The base URL must start with http:// or https://, as in http://localhost:11434/v1.")
    if not model.api_key and (not model.base_url or model.api_key_env != Model.api_key_env):
        raise InputError(f"{model.api_key_env} is not set. Export the key, or name a local server with --base-url.")
    return model


def _settings() -> dict[str, Model]:
    path = Path(os.environ.get("SZGEN_MODELS") or SETTINGS_FILE)
    if not path.exists() and not os.environ.get("SZGEN_MODELS"):
        return {}
    entries = read_yaml(path, "model settings file") or {}
    if not isinstance(entries, dict) or not all(isinstance(entry or {}, dict) for entry in entries.values()):
        raise InputError(f"{path} must map each model's name to its settings (see docs/agents.md).")
    return {str(name): _model(str(name), entry or {}, path) for name, entry in entries.items()}


def _model(name: str, entry: dict[Any, Any], path: Path) -> Model:
    keys = [field.name for field in dataclasses.fields(Model)][1:]
    given = {choose(f"setting of {name} in {path}:", str(key), keys): value for key, value in entry.items()}
    values = {key: value for key, value in given.items() if value is not None}
    for key, value in values.items():
        if key in _NUMBERS:
            values[key] = _number(value, f"{key} of {name} in {path}")
        elif key != "request":
            values[key] = str(value).strip()
        elif not isinstance(value, dict):
            raise InputError(f"request of {name} in {path} must be a mapping, such as {{temperature: 0.7}}.")
    return Model(name, **values)


def _number(value: Any, what: str) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"{what} must be a plain number such as 1.25, not '{value}'.")
    return number
