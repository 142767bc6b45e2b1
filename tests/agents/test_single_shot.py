from pathlib import Path

import pytest
from scripted_endpoint import completion, serving
from scripted_replies import CORRECT, QUICK, SMALL_FIELD, TRUNCATING, fenced

import szgen_lab as lab

KEY = "sk-fixture-0123456789abcdef"


def run(server, **arguments):
    settings = lab.AgentSettings(model="scripted", base_url=server.url)
    arguments = {"data": SMALL_FIELD, "options": QUICK} | arguments
    return lab.run("quantize", "openmp", "single-shot", settings=settings, **arguments)


def test_each_sample_is_one_call_judged_and_priced():
    Path("szgen-models.yaml").write_text("scripted: {input_usd_per_million: 2, output_usd_per_million: 10}")
    with serving(completion(fenced(CORRECT)), completion(fenced(TRUNCATING))) as server:
        trials = run(server, samples=2)
    keys = ("sample", "verdict", "model_calls", "input_tokens", "output_tokens", "cost_usd")
    rows = [tuple(map(trial.summary().get, keys)) for trial in trials]
    assert rows == [(0, "ok", 1, 1000, 200, 0.004), (1, "wrong", 1, 1000, 200, 0.004)]
    sent = [request["body"]["messages"][0]["content"] for request in server.requests]
    assert sent == [trial.generation.prompt.text for trial in trials]
    assert lab.report() == trials


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (completion(fenced(CORRECT)[:-30], "length"), "truncated"),
        (completion(None, "length"), "truncated"),
        (completion("", "MAX_TOKENS"), "truncated"),
        (completion(fenced(CORRECT)[:-30], "error"), "agent_error"),
        (completion(None, "content_filter: RECITATION"), "agent_error"),
        (completion(None), "no_code"),
        (completion("Done.", reasoning_content=fenced(CORRECT)), "no_code"),
        *(((status, "No"), "agent_error") for status in (401, 429, 500)),
    ],
)
def test_the_endpoints_faults_are_not_the_models(answer, verdict):
    with serving(answer) as server:
        (trial,) = run(server)
    assert (trial.result.verdict, trial.generation.source) == (verdict, "")
    assert lab.report() == [trial]


def test_an_echoed_key_reaches_neither_the_store_nor_a_log(monkeypatch, caplog, capfd, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    caplog.set_level("DEBUG")
    with serving((401, {"error": {"message": KEY}}), completion(f"Your key is {KEY}", reasoning=KEY)) as server:
        run(server, samples=2)
    stored = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert server.requests[0]["authorization"] == f"Bearer {KEY}" and stored.count("[key]") >= 3
    assert KEY not in stored + caplog.text + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "bad",
    [{"rel": 0}, {"rel": 1e-9}, {"tier": "absent.md"}, {"store": "file/store"}, {"samples": 0}, {"samples": 10**9}],
)
def test_bad_input_is_refused_before_anything_is_paid_for(bad):
    Path("file").touch()
    with serving(completion("Paid for")) as server, pytest.raises(lab.InputError):
        run(server, **bad)
    assert not server.requests


def test_a_paid_reply_outlives_a_cancelled_judging():
    progress = lab.Progress(lambda step, fraction: step == "Building" and progress.cancel())
    with serving(completion(fenced(CORRECT))) as server, pytest.raises(lab.Cancelled):
        run(server, progress=progress)
    (held,) = lab.Store().pending()
    assert held.source == CORRECT and lab.report() == []
