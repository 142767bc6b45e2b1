import re
from pathlib import Path

import pytest
from scripted_replies import CORRECT, QUICK, SMALL_FIELD, TRUNCATING, fenced, pasted

import szgen_lab as lab


def run(tier="regular", samples=1, agent="inbox", **settings):
    settings = lab.AgentSettings(**settings)
    return lab.run(
        "quantize", "openmp", agent, tier, settings=settings, samples=samples, data=SMALL_FIELD, options=QUICK
    )


def awaited(**arguments):
    """The prompt's file, then the reply files that are still missing."""
    with pytest.raises(lab.AwaitingReply) as waiting:
        run(**arguments)
    return [Path(name) for name in re.findall(r"\S+\.md", str(waiting.value))]


def test_the_prompt_goes_out_and_a_saved_reply_comes_back():
    prompt, reply = awaited()
    assert lab.report() == []
    reply.write_text(fenced(CORRECT), encoding="utf-8-sig", newline="\r\n")
    (trial,) = run(model="scripted")
    assert (trial.result.verdict, trial.generation.source, trial.generation.model) == ("ok", CORRECT, "scripted")
    assert trial.generation.prompt.text == prompt.read_text(encoding="utf-8")
    assert reply.exists()


def test_every_sample_needs_its_file_before_any_is_judged():
    _, first, second = awaited(samples=2)
    first.write_text("One")
    second.write_text("\n")
    assert awaited(samples=2)[1:] == [second]
    second.write_text("Two", encoding="utf-16")
    with pytest.raises(lab.InputError, match="not UTF-8"):
        run(samples=2)
    assert lab.report() == []
    second.write_text("Two")
    assert [trial.generation.exchanges[0].reply for trial in run(samples=2)] == ["One", "Two"]


def test_a_reply_is_not_taken_for_the_answer_to_an_edited_prompt():
    Path("mine.md").write_text("Be quick.")
    _, before = awaited(tier="mine.md")
    before.write_text("An answer")
    Path("mine.md").write_text("Be quicker.")
    assert awaited(tier="mine.md")[1] != before


def test_one_reply_judged_twice_is_one_generation():
    first, again, other = (pasted(reply) for reply in ("No code.", "No code.", "None either."))
    assert first.generation.id == again.generation.id != other.generation.id
    assert first.id != again.id


def test_a_reply_with_several_versions_says_so():
    trial = pasted(fenced(TRUNCATING) + fenced(CORRECT + "// half an emoji: \ud83d\n"))
    assert trial.result.verdict == "ok" and "2 versions" in trial.warnings[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reply": " \n"}, "empty"),
        ({"reply": "a" * (2**20 + 1)}, "limit of 1 MiB"),
        ({"reply": "One", "samples": 2}, "one sample"),
        ({"inbox": "file/inbox"}, "Cannot write to the inbox"),
    ],
)
def test_refusals(arguments, message):
    Path("file").touch()
    with pytest.raises(lab.InputError, match=message):
        run(**arguments)
