import threading

import pytest
from scripted_endpoint import HANG_UP, STALL, completion, serving

from szgen_lab import Cancelled, Progress
from szgen_lab.models import Model, ModelError, ask

KEY = "sk-fixture/0123456789abcdef"


def call(server, progress=None, **settings):
    return ask(Model("m", **{"base_url": server.url} | settings), "Hello", progress or Progress())


def test_the_request_holds_only_what_was_asked_for(monkeypatch):
    monkeypatch.setenv("SZGEN_OTHER_KEY", KEY + "\n")
    with serving(completion("Hi")) as server:
        call(server)
        exchange = call(server, served_as="real", api_key_env="SZGEN_OTHER_KEY", request={"temperature": 0.5})
    plain, tuned = server.requests
    assert plain["path"] == "/v1/chat/completions"
    assert plain["body"] == {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
    assert tuned["body"] == plain["body"] | {"model": "real", "temperature": 0.5}
    assert tuned["authorization"] == f"Bearer {KEY}"
    assert (exchange.served_model, exchange.request) == ("scripted-2026", {"temperature": 0.5})


@pytest.mark.parametrize(
    ("usage", "prices", "expected"),
    [
        ((1000, 200, 1200), (2, 10), (1000, 200, 0.004)),
        ((1000, 200, 1700), (2, 10), (1000, 700, 0.009)),
        ((1000, 200, None), (0, 0), (1000, 200, 0)),
        ((1000, 200, 1200), (2, None), (1000, 200, None)),
        ((1000, 200, 1200), (None, None), (1000, 200, None)),
        ((0, 0, 0), (2, 10), (None, None, None)),
        (("many", float("nan"), None), (2, 10), (None, None, None)),
        (None, (2, 10), (None, None, None)),
    ],
)
def test_tokens_and_cost_are_kept_or_unknown(usage, prices, expected):
    usage = usage and dict(zip(("prompt_tokens", "completion_tokens", "total_tokens"), usage, strict=True))
    with serving(completion("Hi", usage=usage)) as server:
        exchange = call(server, input_usd_per_million=prices[0], output_usd_per_million=prices[1])
    assert (exchange.input_tokens, exchange.output_tokens, exchange.cost_usd) == expected


@pytest.mark.parametrize(
    ("answer", "reply", "reasoning"),
    [
        (completion(None), "", None),
        (completion(None, refusal="No."), "No.", None),
        (completion("Hi", reasoning_content="Hm"), "Hi", "Hm"),
        (completion("Hi", reasoning="Hm"), "Hi", "Hm"),
        (completion([{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Hi"}]), "Hi", None),
    ],
)
def test_the_shapes_that_a_message_takes(answer, reply, reasoning):
    with serving(answer) as server:
        exchange = call(server)
    assert (exchange.reply, exchange.reasoning) == (reply, reasoning)


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        ((401, {"error": {"message": f"Bad key {KEY}"}}), r"401\. Check the key in OPENAI_API_KEY.*Bad key \[key\]", 1),
        ((403, KEY.replace("/", "\\/")), r"403.*\[key\]", 1),
        ((404, "Not Found"), "ends in /v1", 1),
        ((429, {"error": {"message": "Slow down"}}), "429.*Slow down", 2),
        ((500, "x" * 560 + KEY + "x" * 9999), "500", 2),
        ((200, "<html>Sign in</html>"), "not answer with a chat completion.*Sign in", 1),
        ((200, {"error": {"message": f"No credit for {KEY}"}}), "No credit", 1),
        ((200, {"choices": []}), "not answer with a chat completion", 1),
        (HANG_UP, "hung up", 2),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_failed_call_says_why_without_the_key(answer, message, requests, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with serving(answer) as server, pytest.raises(ModelError, match=message) as failure:
        call(server, retries=1)
    assert len(server.requests) == requests
    assert "sk-fix" not in str(failure.value) and len(str(failure.value)) <= 600


def test_a_password_in_the_url_stays_out_of_the_error():
    with serving((400, "hunter22 and token-42")) as server, pytest.raises(ModelError) as failure:
        call(server, base_url=server.url.replace("//", "//me:hunter22@") + "?key=token-42")
    assert str(failure.value) == f"127.0.0.1:{server.server_port} answered 400. [key] and [key]"


def test_a_placeholder_key_does_not_alter_the_code(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "12345678")
    with serving(completion("magic = 0x12345678;")) as server:
        assert call(server).reply == "magic = 0x12345678;"


def test_a_busy_endpoint_is_asked_again():
    with serving((429, "busy"), (503, "busy"), completion("Hi")) as server:
        assert call(server).reply == "Hi"


def test_a_silent_endpoint_times_out():
    with serving(STALL) as server, pytest.raises(ModelError, match="raise timeout_s"):
        call(server, timeout_s=0.05, retries=0)


def test_cancel_returns_during_a_call_and_no_retry_follows():
    progress = Progress()
    with serving(STALL, completion("Paid for twice")) as server:
        threading.Thread(target=lambda: server.asked.wait() and progress.cancel(), daemon=True).start()
        with pytest.raises(Cancelled):
            call(server, progress)
        (abandoned,) = (thread for thread in threading.enumerate() if thread.name == "szgen-model-call")
        server.released.set()
        abandoned.join()
    assert len(server.requests) == 1
