from pathlib import Path

import pytest

from szgen_lab.errors import InputError, choose
from szgen_lab.resources import MAX_TEXT_BYTES, cached, read_text, read_yaml, written_atomically


@pytest.mark.parametrize("saved", [b"a\n\xc3\xa9\n", b"\xef\xbb\xbfa\r\n\xc3\xa9\r\n", b"a\r\xc3\xa9\r"])
def test_text_is_the_same_however_an_editor_saved_it(saved):
    Path("~draft.md").write_bytes(saved)
    assert read_text("~draft.md", "reply") == "a\né\n"


@pytest.mark.parametrize(
    ("saved", "message"),
    [("é".encode("utf-16"), "not UTF-8"), (b"caf\xe9 ", "byte 3"), (b"a" * (MAX_TEXT_BYTES + 1), "limit of 1 MiB")],
    ids=["utf-16", "latin-1", "too large"],
)
def test_unreadable_text_is_refused_by_name(saved, message):
    Path("a.md").write_bytes(saved)
    with pytest.raises(InputError, match=rf"reply a\.md .*{message}"):
        read_text("a.md", "reply")


@pytest.mark.parametrize(
    ("path", "message"),
    [("absent.md", "No such file"), (".", "directory"), ("/dev/zero", "limit"), ("a" * 999, "long")],
)
def test_a_path_that_is_no_text_file_is_refused(path, message):
    with pytest.raises(InputError, match=message):
        read_text(path, "reply")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", "line 3: 'a' is given twice"),
        ("a:\n\tb: 1\n", "line 2"),
        ("a: 2026-13-45\n", "month"),
        ("a: \0\n", "not valid YAML"),
    ],
)
def test_bad_yaml_is_refused(text, message):
    Path("a.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_yaml(Path("a.yaml"), "settings")


def test_a_merged_yaml_key_may_be_overridden():
    Path("a.yaml").write_text("a: &base {x: 1, y: 2}\nb: &more {<<: *base, y: 3}\nc: {<<: *more, x: 4}\n")
    assert read_yaml(Path("a.yaml"), "settings")["c"] == {"x": 4, "y": 3}


def test_an_interrupted_write_leaves_the_old_file_and_no_litter(tmp_path):
    Path("kept").write_text("old")
    with pytest.raises(KeyboardInterrupt), written_atomically(Path("kept")) as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept": "old"}


def test_a_cache_file_is_made_once(tmp_path, monkeypatch):
    monkeypatch.setenv("SZGEN_CACHE", str(tmp_path / "cache"))
    cached("name", lambda path: path.write_text("first"))
    assert cached("name", lambda path: path.write_text("second")).read_text() == "first"


def test_a_choice_forgives_spelling_and_suggests_the_nearest():
    assert choose("agent", " Single_Shot", ["inbox", "single-shot"]) == "single-shot"
    with pytest.raises(InputError, match=r"Did you mean 'inbox'\? Choose from: inbox, single-shot"):
        choose("agent", "inbx", ["inbox", "single-shot"])
