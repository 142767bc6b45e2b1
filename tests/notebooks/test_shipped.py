import subprocess
import sys
import warnings
from pathlib import Path

import nbformat
import pytest

from szgen_lab import InputError, Unavailable, demo
from szgen_lab.notebooks.copies import copy_notebooks
from szgen_lab.notebooks.server import jupyter_arguments
from szgen_lab.resources import shipped

NAMES = ["compare.ipynb", "lab.ipynb", "report.ipynb", "trial.ipynb"]


@pytest.mark.parametrize("name", NAMES)
def test_shipped_notebooks_are_valid_and_have_no_outputs(name):
    notebook = nbformat.read(shipped("notebooks", name), 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_an_edited_copy_is_kept_and_a_missing_one_returns():
    folder = copy_notebooks()
    assert sorted(path.name for path in folder.iterdir()) == NAMES
    (folder / "lab.ipynb").write_text("mine")
    (folder / "trial.ipynb").unlink()
    with pytest.warns(UserWarning, match=r"Kept .*lab\.ipynb"):
        copy_notebooks()
    assert (folder / "lab.ipynb").read_text() == "mine"
    assert (folder / "trial.ipynb").is_file()


def test_a_copy_that_was_only_run_is_kept_without_a_warning():
    path = copy_notebooks() / "lab.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[1].execution_count = 7
    nbformat.write(notebook, path)
    with warnings.catch_warnings(action="error"):
        copy_notebooks()
    assert nbformat.read(path, 4).cells[1].execution_count == 7


def test_a_folder_that_cannot_hold_copies_is_bad_input():
    Path("a-file").touch()
    for folder in ("a-file", shipped("notebooks")):
        with pytest.raises(InputError):
            copy_notebooks(folder)


@pytest.mark.parametrize(
    ("folder", "root", "url"),
    [("my notes", ".", "my%20notes/lab.ipynb"), (".hidden", ".hidden", "lab.ipynb"), ("../out", "../out", "lab.ipynb")],
)
def test_the_notebook_is_always_under_jupyters_root(folder, root, url):
    arguments = jupyter_arguments(Path(folder).resolve())
    assert f"--ServerApp.root_dir={Path(root).resolve()}" in arguments
    assert f"--LabApp.default_url=/lab/tree/{url}" in arguments


def test_the_demo_says_when_nothing_can_be_judged(monkeypatch, tmp_path):
    monkeypatch.setenv("SZGEN_CC", "no-such-compiler")
    with pytest.raises(Unavailable, match="not on PATH"):
        demo()
    assert list(tmp_path.iterdir()) == []


def test_the_command_line_and_judging_load_no_notebook_library():
    script = (
        "import sys, szgen_lab.cli, szgen_lab.views.terminal\n"
        "szgen_lab.run, szgen_lab.check\n"
        "heavy = ('jupyter', 'ipy', 'IPython', 'altair', 'pandas', 'papermill', 'vl_convert')\n"
        "print([name for name in sys.modules if name.startswith(heavy)])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
