"""What only a fresh interpreter shows: its imports, and other systems."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import szgen_lab as lab

HEAVY = {"jupyterlab", "jupyter_server", "IPython", "ipywidgets", "papermill", "altair", "pandas", "openai", "xarray"}
LIST_IMPORTS = "import atexit, sys; atexit.register(lambda: open('imports', 'w').write(' '.join(sys.modules)))"
# The libraries come first: they would look for the other system's own modules.
ANOTHER_SYSTEM = """
import os, sys, sysconfig, jinja2, numpy, rich.console, typer, uuid, yaml
sysconfig.get_config_vars()
sys.platform = "darwin"
sys.modules["fcntl"] = sys.modules["resource"] = None
for name in ("sched_getaffinity", "sched_setaffinity", "memfd_create", "pidfd_open", "killpg", "getuid", "fork"):
    vars(os).pop(name, None)
"""


def python(code, line="", **variables):
    command = [sys.executable, "-c", code, *line.split()]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def szgen(line, before="", **variables):
    return python(f"{before}\nfrom szgen_lab.cli import main; main()", line, **variables)


@pytest.mark.parametrize(
    ("line", "unwanted"), [("--help", HEAVY | {"numpy"}), ("run --no-timed --no-curve", HEAVY | {"netCDF4"})]
)
def test_commands_import_no_heavy_library(line, unwanted):
    lab.load_field()  # only the first reading of a catalogue field needs xarray
    assert szgen(line, LIST_IMPORTS).returncode == 0
    imported = set(Path("imports").read_text().split())
    assert "typer" in imported and not imported & unwanted


@pytest.mark.parametrize(
    ("line", "expected"),
    [("report --store recorded", "Speedup"), ("show {} prompt --store recorded", "## Rules"), ("list", "lorenzo")],
)
def test_browsing_works_on_another_system_with_another_encoding(line, expected):
    done = szgen(line.format(lab.report("recorded")[0].id), ANOTHER_SYSTEM, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, "") and expected in done.stdout


def test_the_api_browses_on_another_system():
    done = python(ANOTHER_SYSTEM + "import szgen_lab; print(len(szgen_lab.report('recorded')))")
    assert int(done.stdout) == len(lab.report("recorded"))


def test_judging_on_another_system_says_where_to_go():
    done = szgen("check tuned --kernel lorenzo --json", ANOTHER_SYSTEM)
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"]) == (3, "unavailable") and "Linux" in result["reason"]
    doctor = szgen("doctor", ANOTHER_SYSTEM)
    assert doctor.returncode == 0 and "missing" in doctor.stdout


def test_a_missing_compiler_is_not_the_candidates_fault():
    done = szgen("run --json", SZGEN_CC="absent-compiler")
    assert (done.returncode, json.loads(done.stdout)[0]["verdict"]) == (3, "unavailable")
