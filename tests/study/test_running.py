from pathlib import Path

import pytest
from scripted_replies import CORRECT, QUICK, SMALL_FIELD, TRUNCATING, fenced, pasted

import szgen_lab as lab
from szgen_lab.hardware import this_machine

USES_XOP = (
    "#include <x86intrin.h>\n__m128i rotated(__m128i a) { return _mm_rot_epi32(a, a); }\n" + CORRECT
    if this_machine().architecture == "x86_64"
    else "#include <immintrin.h>\n" + CORRECT
)


def generated(code):
    return lab.generate("quantize", agent="inbox", settings=lab.AgentSettings(model="scripted", reply=fenced(code)))


def test_a_reply_is_held_then_judged_and_an_edit_is_credited_to_no_model():
    generation = generated(TRUNCATING)
    assert lab.Store().pending() == [generation]
    original, edit = (
        lab.judge_generation(one, data=SMALL_FIELD, options=QUICK) for one in (generation, generation.edited(CORRECT))
    )
    assert (original.result.verdict, edit.result.verdict) == ("wrong", "ok")
    assert [edit.summary()[key] for key in ("agent", "model", "model_calls")] == ["edited", None, 0]
    assert edit.generation.parent == generation.id
    assert lab.report() == [original, edit] and not list(Path("szgen-store/pending").iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"data": "electron_density"}, "written for float32"), ({"kernel": "lorenzo"}, "written for quantize")],
)
def test_a_reply_is_judged_only_on_the_task_that_it_answered(arguments, message):
    generation = generated(CORRECT)
    with pytest.raises(lab.InputError, match=message):
        lab.judge_generation(generation, **arguments)
    assert lab.Store().pending() == [generation]


def test_a_source_for_the_other_type_is_bad_input_not_a_failure():
    Path("a.c").write_text(CORRECT)
    with pytest.raises(lab.InputError, match="written for float32 values"):
        lab.check("a.c", "quantize", data="electron_density", options=QUICK)


@pytest.mark.parametrize(
    ("code", "tier", "verdict"),
    [
        (USES_XOP, "knowledgeable", "unavailable"),
        (USES_XOP, "regular", "build_error"),
        (CORRECT.replace("eb;", "eb"), "knowledgeable", "build_error"),
    ],
    ids=["promised", "not promised", "syntax error"],
)
def test_only_a_broken_promise_about_the_cpu_excuses_code(code, tier, verdict, monkeypatch):
    """XOP died with AMD's Bulldozer line, so it stands for whatever this CPU lacks."""
    Path("hardware.yaml").write_text("old: {description: A CPU with XOP., features: [xop]}")
    monkeypatch.setenv("SZGEN_PROMPTS", ".")
    assert pasted(fenced(code), profile="old", tier=tier).result.verdict == verdict


def test_two_wordings_of_one_tier_can_be_told_apart():
    summaries = []
    for guidance in ("Hurry.", "Hurry.", "Take care."):
        Path("mine.md").write_text(guidance)
        summaries.append(pasted("No code.", tier="mine.md").summary())
    first, same, other = (summary["prompt_digest"] for summary in summaries)
    assert first == same != other
