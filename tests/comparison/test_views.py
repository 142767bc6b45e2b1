import base64
import io
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
import xarray as xr
from PIL import Image, ImageColor

import szgen_lab as lab
from szgen_lab.fields.synthetic import smooth
from szgen_lab.resources import shipped
from szgen_lab.views.comparison import display, style
from szgen_lab.views.rendering import as_bundle, as_svg

FIELD = smooth(np.random.default_rng(0), (3, 20, 30)).astype(np.float32)


def has_red(png):
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB"))
    return (pixels == ImageColor.getrgb(style.RED)).all(axis=-1).any()


@pytest.mark.slow
def test_every_chart_marks_a_violation_and_only_then(fixture_file, monkeypatch):
    loose = fixture_file("<b>loose.c", "eb *= 1.5")
    results = lab.compare(FIELD, rel=[1e-2, 1e-3], codecs="szp", candidates=loose, timing_mib=0, timing_s=1e-9)
    shown = []
    monkeypatch.setattr(display, "display", lambda data, **_: shown.append(data))
    lab.show_comparison(results, "1e-2")
    table, *charts = shown
    assert "&lt;b&gt;loose.c" in table["text/html"] and "<b>loose" not in table["text/html"]
    assert len(charts) == 4 and "relative 0.01" in charts[-1]["text/plain"]
    for chart in charts:
        assert has_red(chart["image/png"]) and "BOUND VIOLATED (red): <b>loose.c" in chart["text/plain"]
    for chart in lab.comparison_charts(results.sel(codec=["szp"])).values():
        assert not has_red(as_bundle(chart)[0]["image/png"])
    with pytest.raises(lab.InputError, match=r"Choose from: 0\.01, 0\.001"):
        lab.comparison_charts(results, 0.5)


@pytest.mark.parametrize("values", [np.full(4, 7.0), np.full((8, 8), np.nan)], ids=["constant line", "only NaN"])
def test_a_field_with_nothing_to_plot_says_so(values):
    charts = lab.comparison_charts(lab.compare(values, rel=1e-3, codecs="szp", timed=False))
    assert list(charts) == ["rate_distortion", "errors", "slices"]
    assert "No point has a PSNR" in as_svg(charts["rate_distortion"])
    assert ("No errors to count" in as_svg(charts["errors"])) == np.isnan(values).all()
    assert "Error / bound" in as_svg(charts["slices"])


def test_the_notebook_is_shipped_without_outputs():
    notebook = nbformat.read(shipped("notebooks", "compare.ipynb"), 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)


@pytest.mark.slow
def test_papermill_runs_the_notebook_without_widgets(monkeypatch, tmp_path):
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    given = {"rel": "1e-2,1e-3", "codecs": "szp,SZ3", "timing_mib": "1", "timing_s": "0.01", "output": "out.nc"}
    command = [Path(sys.executable).with_name("papermill"), shipped("notebooks", "compare.ipynb"), "out.ipynb"]
    done = subprocess.run([*command, *(word for pair in given.items() for word in ("-p", *pair))], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    cells = nbformat.read("out.ipynb", 4).cells
    kinds = [kind for cell in cells for output in cell.get("outputs", []) for kind in output.get("data", {})]
    assert kinds.count("image/png") == 5 and not any("widget" in kind for kind in kinds)
    assert xr.load_dataset("out.nc")["ratio"].shape == (2, 2)
