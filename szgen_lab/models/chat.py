"""One chat completion through the openai SDK."""

import concurrent.futures
import threading
import time
from dataclasses import dataclass
from typing import Any

from szgen_lab.models.settings import Model
from szgen_lab.progress import Progress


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


def ask(model: Model, prompt: str, progress: Progress) -> Exchange:
    answer: concurrent.futures.Future[Exchange] = concurrent.futures.Future()

    def call() -> None:
        try:
            answer.set_result(_complete(model, prompt))
        except Exception as error:
            answer.set_exception(error)

    # A request cannot be interrupted, so it runs on a thread that Cancel and Ctrl-C can walk away from.
    threading.Thread(target=call, daemon=True).start()
    while not concurrent.futures.wait([answer], timeout=0.1).done:
        progress.raise_if_cancelled()
    return answer.result()


def _complete(model: Model, prompt: str) -> Exchange:
    import openai

    def without_key(text: str) -> str:
        # Servers echo a key in their errors. Local ones are given words such as "ollama", which are no secret.
        return text.replace(model.api_key, "[key]") if len(model.api_key) >= 8 else text

    start = time.monotonic()
    try:
        with openai.OpenAI(api_key=model.api_key or "none", base_url=model.base_url, timeout=model.timeout_s) as client:
            body = client.chat.completions.with_raw_response.create(
                model=model.served_as or model.name,
                messages=[{"role": "user", "content": prompt}],
                extra_body=model.request,
            ).http_response.json()
    except (openai.OpenAIError, ValueError) as error:
        raise ModelError(without_key(f"The call to {model.endpoint} failed: {error}")[:600]) from None
    try:
        choice = body["choices"][0]
        message = choice["message"]
        reply = _text(message.get("content")) or _text(message.get("refusal"))
        reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
        tokens = _tokens(body.get("usage") or {})
    except (KeyError, IndexError, TypeError, AttributeError):
        raise ModelError(without_key(f"{model.endpoint} did not answer with a chat completion: {body}")[:600]) from None
    return Exchange(
        prompt,
        without_key(reply),
        without_key(reasoning) or None,
        choice.get("finish_reason"),
        *tokens,
        cost_usd=model.cost_usd(*tokens),
        elapsed_s=time.monotonic() - start,
    )


def _text(content: str | list[dict[str, Any]] | None) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or [] if part.get("type") == "text")


def _tokens(usage: dict[str, Any]) -> tuple[int | None, int | None]:
    read, written, total = (usage.get(f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
    if read is not None and written is not None and total is not None:
        written = max(written, total - read)  # some endpoints count reasoning only in the total
    return read, written
