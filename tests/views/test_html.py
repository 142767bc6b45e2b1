import pytest
from markupsafe import Markup

from szgen_lab import Verdict
from szgen_lab.views.code import difference, highlighted
from szgen_lab.views.html import render, result_card


def plain(line):
    return Markup(line.html).striptags()


def test_lines_are_numbered_as_the_compiler_counts():
    lines = highlighted("\n\n/* two\nlines */\x0c\r\n#include <cuda.h>\n")
    assert [line.number for line in lines] == [1, 2, 3, 4, 5]
    assert plain(lines[4]) == "#include <cuda.h>"


def test_a_lone_carriage_return_hides_no_line():
    assert [plain(line) for line in highlighted("int a;\rint b;\nint c;\n")] == ["int a;", "int b;", "int c;"]


def test_marks_that_reorder_text_are_made_visible():
    assert plain(highlighted("// \u202e evil\n")[0]) == "// \ufffd evil"


def test_a_diff_leads_from_the_other_source_to_the_candidate():
    same = [f"int v{number};\n" for number in range(20)]
    lines = difference("".join(["int old;\n", *same]), "".join([*same, "int fresh;\n"]))
    changed = [(line.kind, line.number, plain(line)) for line in lines if line.kind != "same"]
    assert changed == [("removed", None, "int old;"), ("gap", None, "⋯"), ("added", 21, "int fresh;")]
    assert difference("int a;\n", "int a;") == []


@pytest.mark.parametrize("verdict", Verdict)
def test_a_card_gives_the_verdict_in_words_and_only_ok_looks_good(make_trial, verdict):
    card = result_card(make_trial({"warnings": ("Old prompt.",)}, verdict=verdict, reason="Why.", speeds=(), curve=()))
    assert verdict.in_plain_words in card
    assert "Why." in card
    assert "Old prompt." in card
    assert ("sz-good" in card) == (verdict is Verdict.OK)
    assert ("sz-bad" in card) == (verdict.is_judged and verdict is not Verdict.OK)


def test_no_template_lets_markup_through(make_trial, hostile):
    texts = dict.fromkeys(("reason", "data", "data_origin", "build_log", "isolation"), hostile)
    trial = make_trial({"model": hostile, "origin": hostile, "source": hostile}, warnings=(hostile,), **texts)
    pages = [
        result_card(trial),
        render("table", trials=[trial]),
        render("source", generation=trial.generation, lines=highlighted(hostile)),
        render("diff", other=hostile, lines=difference(hostile, f"// {hostile}")),
        render("text", caption=hostile, text=hostile),
        render("notes", notes=[("bad", hostile)]),
        render("unavailable", reasons={hostile: hostile}),
    ]
    for page in pages:
        assert "&lt;" in page
        assert "<img" not in page
        assert "<script" not in page
