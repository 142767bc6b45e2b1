"""One chat completion through the openai SDK."""

import concurrent.futures
import threading
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from szgen_lab.models.settings import DEFAULT_BASE_URL, Model
from szgen_lab.progress import Progress

if TYPE_CHECKING:
    import openai

_CONNECT_TIMEOUT_S = 10
_MAX_ERROR_CHARACTERS = 600
_TOKEN_KINDS = ("prompt", "completion", "total")


class ModelError(RuntimeError):
    """The endpoint gave no reply. The message holds no key."""


@dataclass(frozen=True)
class Exchange:
    """One model call. What the endpoint did not report is None."""

    prompt: str
    reply: str
    reasoning: str | None = None
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    elapsed_s: float | None = None
    served_model: str | None = None
    """The model that the endpoint says answered, often with its version."""
    request: dict[str, Any] | None = None
    """The fields sent beside the model and the prompt, such as temperature."""


def ask(model: Model, prompt: str, progress: Progress) -> Exchange:
    import openai

    answer: concurrent.futures.Future[Exchange] = concurrent.futures.Future()

    def call() -> None:
        try:
            answer.set_result(_complete(client, model, prompt))
        except Exception as error:
            answer.set_exception(error)

    # A request cannot be interrupted, so it runs on a thread that Cancel and Ctrl-C can walk away from.
    # Closing the client then keeps that thread from paying for a retry.
    with openai.OpenAI(
        api_key=model.api_key or "none",
        base_url=model.base_url or DEFAULT_BASE_URL,
        timeout=openai.Timeout(model.timeout_s, connect=_CONNECT_TIMEOUT_S),
        max_retries=model.retries,
    ) as client:
        threading.Thread(target=call, name="szgen-model-call", daemon=True).start()
        while not concurrent.futures.wait([answer], timeout=0.1).done:
            progress.raise_if_cancelled()
    return answer.result()


def _complete(client: "openai.OpenAI", model: Model, prompt: str) -> Exchange:
    import openai

    start = time.monotonic()
    try:
        response = client.chat.completions.with_raw_response.create(
            model=model.served_as or model.name,
            messages=[{"role": "user", "content": prompt}],
            extra_body=model.request,
        ).http_response
    except openai.APITimeoutError:
        raise _error(model, "did not answer in time. If the model is slow, raise timeout_s in its settings.") from None
    except openai.APIConnectionError as error:
        raise _error(model, f"could not be reached, or hung up: {error.__cause__ or error}") from None
    except openai.APIStatusError as error:
        raise _error(model, f"answered {error.status_code}.{_advice(model, error)} {error.response.text}") from None
    except (openai.OpenAIError, ValueError) as error:
        raise _error(model, f"could not be asked: {error}") from None
    try:
        return _exchange(model, prompt, response.json(), time.monotonic() - start)
    except (ValueError, KeyError, IndexError, TypeError, AttributeError):
        raise _error(model, f"did not answer with a chat completion: {response.text}") from None


def _exchange(model: Model, prompt: str, body: dict[str, Any], elapsed_s: float) -> Exchange:
    def text(content: str | list[dict[str, Any]] | None) -> str:
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content or [] if part.get("type") == "text")
        # Local servers are given keys such as "anything" or 12345678. Hiding those could change a model's code.
        key = model.api_key
        could_be_code = len(key) < 8 or (len(key) < 20 and (key.isalpha() or key.isdigit()))
        return content if could_be_code else content.replace(key, "[key]")

    choice = body["choices"][0]
    message, tokens = choice["message"], _tokens(body.get("usage"))
    return Exchange(
        prompt,
        text(message.get("content")) or text(message.get("refusal")),
        text(message.get("reasoning_content") or message.get("reasoning")) or None,
        text(choice.get("finish_reason")) or None,
        *tokens,
        cost_usd=model.cost_usd(*tokens),
        elapsed_s=elapsed_s,
        served_model=text(body.get("model")) or None,
        request=model.request,
    )


def _tokens(usage: object) -> tuple[int | None, int | None]:
    counts = (usage.get(f"{kind}_tokens") if isinstance(usage, dict) else None for kind in _TOKEN_KINDS)
    read, written, total = (count if isinstance(count, int) and count >= 0 else None for count in counts)
    if read == 0:  # no prompt is free: this server reports zeros in place of counting
        return None, None
    if read is not None and total is not None and total > read:
        written = max(written or 0, total - read)  # some endpoints count reasoning only in the total
    return read, written


def _advice(model: Model, error: "openai.APIStatusError") -> str:
    if error.status_code in (401, 403):
        return f" Check the key in {model.api_key_env}."
    return " Check the model's name, and the base URL, which usually ends in /v1." if error.status_code == 404 else ""


def _error(model: Model, text: str) -> ModelError:
    """Servers echo keys and URLs in their errors."""
    url = urlsplit(model.base_url or "")
    for secret in (model.api_key, url.password or "", *(value for _, value in parse_qsl(url.query))):
        if len(secret) >= 4:
            text = text.replace(secret, "[key]").replace(secret.replace("/", "\\/"), "[key]")
    return ModelError(f"{model.endpoint} {' '.join(text.split())}"[:_MAX_ERROR_CHARACTERS])
