"""Where a model is served, which key it takes and what it costs."""

import dataclasses
import json
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from szgen_lab.errors import InputError, choose
from szgen_lab.resources import read_yaml, user_path

SETTINGS_FILE = "szgen-models.yaml"
DEFAULT_BASE_URL = "https://api.openai.com/v1"
_NUMBERS = ("input_usd_per_million", "output_usd_per_million", "timeout_s", "retries")
# YAML reads 1e4 as text, which an endpoint would reject or ignore.
_NUMBERS_IN_REQUEST = ("temperature", "top_p", "top_k", "max_tokens", "max_completion_tokens", "seed")
# With these, the call would not be the one that the trial records.
_RESERVED_IN_REQUEST = ("model", "messages", "n", "stream")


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
    retries: int = 2
    """Further attempts after a timeout, a lost connection, or status 408, 409, 429 or 5xx."""
    request: dict[str, Any] = dataclasses.field(default_factory=dict)
    """Further fields of the request, such as temperature. By default there are none: many models reject them."""

    @property
    def api_key(self) -> str:
        return os.environ.get(self.api_key_env, "").strip()

    @property
    def endpoint(self) -> str:
        """The server's name, without any credentials that its URL holds."""
        return urlsplit(self.base_url or DEFAULT_BASE_URL).netloc.rpartition("@")[2]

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
    if not (name := (name or "").strip()):
        raise InputError("Name a model with --model, and its server with --base-url if that is not OpenAI's.")
    listed = _settings()
    model = listed.get(name) or {key.lower(): model for key, model in listed.items()}.get(name.lower(), Model(name))
    base_url = base_url or model.base_url or os.environ.get("OPENAI_BASE_URL")
    model = dataclasses.replace(model, base_url=_checked_url(base_url) if base_url else None)
    if not model.api_key and (not model.base_url or model.api_key_env != Model.api_key_env):
        raise InputError(f"{model.api_key_env} is not set. Export the key, or name a local server with --base-url.")
    if not re.fullmatch(r"[ -~]*", model.api_key):
        raise InputError(f"{model.api_key_env} holds a line break or a character that is not ASCII. Export it again.")
    return model


def _checked_url(url: str) -> str:
    """The message does not quote it, since a URL may hold a password."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("The base URL must have the form http://localhost:11434/v1 or https://example.org/v1.")
    return url.rstrip("/").removesuffix("/chat/completions")


def _settings() -> dict[str, Model]:
    named = os.environ.get("SZGEN_MODELS")
    found = [path for path in (Path(SETTINGS_FILE), Path(SETTINGS_FILE).with_suffix(".yml")) if path.exists()]
    if not named and not found:
        return {}
    path = user_path(named) if named else found[0]
    entries = read_yaml(path, "model settings file") or {}
    if not isinstance(entries, dict) or not all(isinstance(entry or {}, dict) for entry in entries.values()):
        raise InputError(f"{path} must map each model's name to its settings (see docs/agents.md).")
    return {str(name): _model(str(name), entry or {}, path) for name, entry in entries.items()}


def _model(name: str, entry: dict[Any, Any], path: Path) -> Model:
    keys = [field.name for field in dataclasses.fields(Model)][1:]
    given = {choose(f"setting of {name} in {path}:", str(key), keys): value for key, value in entry.items()}
    if len(given) < len(entry):
        raise InputError(f"{name} in {path} has one setting under two spellings. Remove one.")
    values = {key: value for key, value in given.items() if value is not None}
    return Model(name, **{key: _setting(key, value, f"{key} of {name} in {path}") for key, value in values.items()})


def _setting(key: str, value: Any, what: str) -> Any:
    if key == "request":
        return _request(value, what)
    if key in _NUMBERS:
        number = _number(value, what)
        if key == "timeout_s" and not 0 < number <= 86_400:
            raise InputError(f"{what} must be above 0 and at most 86400.")
        if key == "retries" and not number.is_integer():
            raise InputError(f"{what} must be a whole number.")
        return int(number) if key == "retries" else number
    if not isinstance(value, str):
        raise InputError(f"{what} must be text. Put it in quotes.")
    if key == "api_key_env" and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", value.strip()):
        raise InputError(f"{what} must be the name of a variable, in capitals, such as GEMINI_API_KEY; never the key.")
    return value.strip()


def _request(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a mapping, such as {{temperature: 0.7}}.")
    if reserved := [key for key in _RESERVED_IN_REQUEST if key in value]:
        raise InputError(f"{what} may not set {reserved[0]}: the lab sets that itself.")
    try:
        request: dict[str, Any] = json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} cannot be sent as JSON: {error}. Put the value in quotes.") from error
    for key in _NUMBERS_IN_REQUEST:
        if isinstance(request.get(key), str):
            number = _number(request[key], f"{key} in {what}")
            request[key] = int(number) if number.is_integer() else number
    return request


def _number(value: Any, what: str) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"{what} must be a plain number such as 1.25, not '{value}'.")
    return number
