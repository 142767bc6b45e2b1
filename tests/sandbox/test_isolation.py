"""What a command in the sandbox can reach. Each probe first succeeds without isolation, so it could fail here."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from judging import judged

from szgen_lab.errors import Unavailable
from szgen_lab.kernels import find_kernel
from szgen_lab.progress import Progress
from szgen_lab.resources import PACKAGE, shipped
from szgen_lab.sandbox import Limits, find_sandbox, isolation
from szgen_lab.sandbox.visibility import without


def sandbox_at(level, monkeypatch):
    monkeypatch.setenv("SZGEN_SANDBOX", level)
    try:
        return find_sandbox()
    except Unavailable as lack:
        pytest.skip(f"this kernel lacks the {level} level of isolation: {lack}")


@pytest.fixture(params=["namespaces", "landlock"])
def sandbox(request, monkeypatch):
    return sandbox_at(request.param, monkeypatch)


@pytest.fixture
def unconfined(monkeypatch):
    with monkeypatch.context() as briefly:
        return sandbox_at("none", briefly)


def shell(sandbox, script):
    Path("work").mkdir(exist_ok=True)
    with sandbox.start([sandbox.tool("bash"), "-c", script], Path("work"), Limits()) as process:
        status = process.wait(60, Progress())
    return status, process.output


def running_with(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path.parent.name] * (marker.encode() in path.read_bytes())
        except OSError:
            continue
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_neither_the_users_files_nor_the_labs_can_be_read(sandbox, unconfined, tmp_path):
    (tmp_path / "notes").write_text("private")
    for path in (tmp_path / "notes", PACKAGE / "kernels/szp/tuned/szp.h", shipped("prompts", "expert", "szp.md")):
        assert shell(unconfined, f"cat '{path}'")[0] == 0
        assert shell(sandbox, f"cat '{path}'")[0] != 0


def test_only_the_work_folder_can_be_written(sandbox, tmp_path):
    shell(sandbox, f"echo a > inside; echo b > '{tmp_path}/outside'")
    assert Path("work/inside").exists() and not (tmp_path / "outside").exists()


def test_keys_are_in_no_environment_that_it_can_see(sandbox, unconfined, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-fixture")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as holder:
        script = f"env; cat /proc/{holder.pid}/environ"
        assert "sk-fixture" in shell(unconfined, script)[1]
        assert "sk-fixture" not in shell(sandbox, script)[1]


def test_a_server_outside_cannot_be_reached(sandbox, unconfined):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert shell(unconfined, script)[0] == 0
        assert shell(sandbox, script)[0] != 0


def test_a_daemon_does_not_outlive_the_sandbox(sandbox):
    marker = f"86400.{os.getpid()}1"
    Path("work").mkdir()
    command = [
        sandbox.tool("bash"),
        "-c",
        f"set -m; (trap '' TERM HUP; sleep {marker[:5]}''{marker[5:]} &) & sleep 600",
    ]
    with sandbox.start(command, Path("work"), Limits()):
        assert eventually(lambda: running_with(marker))
    assert not running_with(marker)


def test_nothing_outlives_a_killed_judge(sandbox, tmp_path):
    marker = f"86400.{os.getpid()}2"
    script = (
        "import pathlib, sys; from szgen_lab.sandbox import *; s = find_sandbox();"
        "s.start([s.tool('sleep'), input()], pathlib.Path(), Limits()); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, text=True) as judge:
        print(marker, file=judge.stdin, flush=True)
        assert eventually(lambda: len(running_with(marker)) > 1)
        judge.kill()
    assert eventually(lambda: not running_with(marker))


def test_the_compiler_cannot_read_files_either(sandbox, tmp_path):
    (tmp_path / "notes").write_text("private words")
    for line in (f'#include "{tmp_path}/notes"', f'__asm__(".incbin \\"{tmp_path}/notes\\"");'):
        result = judged(f"{line}\n{find_kernel('lorenzo').reference()}", "lorenzo")
        assert result.verdict == "build_error" and "private" not in result.reason + result.build_log


@pytest.mark.parametrize("target", ["openmp", "mpi"])
def test_each_level_can_judge_and_is_recorded(sandbox, target):
    result = judged(find_kernel("lorenzo").tuned(target), "lorenzo", target, timing_mib=8)
    assert (result.verdict, result.isolation) == ("ok", sandbox.level), result.reason


def test_without_isolation_it_refuses_until_the_user_opts_in(monkeypatch):
    source = find_kernel("lorenzo").reference()
    monkeypatch.delenv("SZGEN_SANDBOX", raising=False)
    monkeypatch.setattr(isolation, "probe", lambda sandbox: "not permitted")
    refused = judged(source, "lorenzo")
    assert refused.verdict == "unavailable" and "SZGEN_SANDBOX=none" in refused.reason
    monkeypatch.setenv("SZGEN_SANDBOX", "none")
    allowed = judged(source, "lorenzo")
    assert (allowed.verdict, allowed.isolation) == ("ok", "none") and "without file isolation" in allowed.warnings[0]


def test_the_probe_notices_a_sandbox_that_does_not_isolate(unconfined):
    assert isolation.probe(unconfined) == "a file outside was readable"


def test_a_lab_installed_inside_a_readable_folder_is_cut_out(tmp_path):
    for name in ("lib/gcc", "lib/python/szgen_lab", "lib/python/os", "bin"):
        (tmp_path / name).mkdir(parents=True)
    kept = without([tmp_path / "bin", tmp_path / "lib"], {tmp_path / "lib/python/szgen_lab"})
    assert [str(path.relative_to(tmp_path)) for path in kept] == ["bin", "lib/gcc", "lib/python/os"]
