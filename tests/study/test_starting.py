import dataclasses
import json
from pathlib import Path

import pytest
from scripted_replies import CORRECT, QUICK, SMALL_FIELD, TRUNCATING, fenced, pasted

import szgen_lab as lab
from szgen_lab.kernels import find_kernel

QUANTIZE = find_kernel("quantize")


def disguised(code):
    return "/* Much faster now. */\n#include <omp.h>\n" + code.replace("    ", "\t").replace(";\n", "; // fast\n\n")


@pytest.mark.parametrize("disguise", [str, disguised])
@pytest.mark.parametrize(
    ("start", "code"),
    [("reference", QUANTIZE.reference()), ("tuned", QUANTIZE.tuned("openmp")), ("mine.c", CORRECT)],
    ids=["reference", "tuned", "file"],
)
def test_code_that_is_handed_back_is_no_answer(start, code, disguise):
    Path("mine.c").write_text(CORRECT)
    for reply in (fenced(disguise(code)), disguise(code)):
        result = pasted(reply, start=start).result
        assert result.verdict == "no_code" and "only hands back" in result.reason


def test_own_code_is_taken_over_a_later_copy_of_the_start():
    Path("mine.c").write_text(CORRECT)
    trial = pasted(fenced(TRUNCATING) + "It was:\n" + fenced(disguised(CORRECT)), start="mine.c")
    assert (trial.generation.source, trial.result.verdict) == (TRUNCATING, "wrong")


def test_code_that_was_never_shown_is_the_agents_own():
    trial = pasted(fenced(QUANTIZE.reference()), start="specification")
    assert [trial.summary()[key] for key in ("verdict", "start", "start_digest")] == ["ok", "specification", None]


def test_a_copy_is_caught_whichever_agent_made_it_but_a_user_may_run_it():
    generation = lab.generate("quantize", agent="inbox", settings=lab.AgentSettings(reply=fenced(CORRECT)))
    copies = dataclasses.replace(generation, source=QUANTIZE.reference()), generation.edited(QUANTIZE.reference())
    trials = [lab.judge_generation(one, data=SMALL_FIELD, options=QUICK) for one in copies]
    assert [trial.result.verdict for trial in trials] == ["no_code", "ok"]


def test_a_failed_trial_is_a_start_that_says_so():
    first = pasted(fenced(TRUNCATING))
    second = pasted(fenced(CORRECT), start=f"trial:{first.id[:6]}")
    prompt = second.generation.prompt
    assert (second.result.verdict, prompt.start, prompt.start_code) == ("ok", f"trial:{first.id}", TRUNCATING)
    assert "with the verdict `wrong`" in prompt.text and second.warnings[0].startswith("5 of the code's 6 lines")
    assert lab.report() == [first, second]
    assert pasted(fenced(TRUNCATING), start=first).result.verdict == "no_code"


def recorded(kernel, target):
    return next(t for t in lab.report("recorded") if (t.result.kernel, t.result.target) == (kernel, target))


def test_a_recorded_trial_of_another_target_is_ported():
    other = recorded("quantize", "mpi")
    text = pasted("No code.", start=f"trial:{other.id}").generation.prompt.text
    assert other.generation.source.strip() in text and "Port it to OpenMP" in text


def test_a_trial_that_does_not_suit_is_refused():
    for arguments, message in [
        ({"start": pasted("No code.")}, "has no code to start from"),
        ({"start": recorded("lorenzo", "mpi")}, "is of lorenzo"),
        ({"start": recorded("quantize", "mpi"), "data": SMALL_FIELD.astype(float)}, "written for float32"),
        ({"start": "trial:xyz"}, "No trial"),
        ({"start": "trial:"}, "Give the id"),
    ]:
        with pytest.raises(lab.InputError, match=message):
            pasted(fenced(CORRECT), **arguments)
    assert len(lab.report()) == 1


def test_a_trial_stored_without_a_start_began_from_the_reference():
    trial = pasted("No code.")
    (path,) = Path("szgen-store/trials").iterdir()
    record = json.loads(path.read_text())
    del record["generation"]["prompt"]["start"], record["generation"]["prompt"]["start_code"]
    path.write_text(json.dumps(record))
    assert lab.report() == [trial] and trial.summary()["start"] == "reference"
