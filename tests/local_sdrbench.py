"""A folder that stands for a local copy of SDRBench. Its values are made up, and nothing is ever downloaded."""

from pathlib import Path

import numpy as np
import sdrbench


def local_copy(monkeypatch, dataset="xgc", field="mesh_psi"):
    """Returns the values that it wrote. Any other field fails as it would with no network."""

    def no_network(*_):
        raise ConnectionError("tests have no network")

    for downloader in ("_download_hf", "_download_globus"):
        monkeypatch.setattr(sdrbench._core, downloader, no_network)
    monkeypatch.delenv("SDRBENCH_SOURCE", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("SDRBENCH_DATA", str(Path("copy").absolute()))
    entry = sdrbench.dataset(dataset).field(field)
    values = np.sin(np.arange(np.prod(entry.shape)) / 50).astype(entry.dtype).reshape(entry.shape)
    Path("copy").mkdir(exist_ok=True)
    values.tofile(Path("copy", entry.filename))
    return values
