import json
import sys
from pathlib import Path

import pytest


@pytest.fixture
def program():
    """The path of a program of this environment."""
    return lambda name: str(Path(sys.executable).with_name(name))


@pytest.fixture(autouse=True)
def jupyter_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("jupyter")
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(home / name))
    monkeypatch.delenv("JUPYTER_TOKEN", raising=False)
    return home


@pytest.fixture
def stray_kernelspec(jupyter_home, monkeypatch):
    """A `python3` that Jupyter would prefer, and that cannot start."""
    folder = jupyter_home / "stray" / "kernels" / "python3"
    folder.mkdir(parents=True)
    (folder / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "Stray", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(jupyter_home / "stray"))
