import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from judging import honest

from szgen_lab.cli import main

_CALLS_THE_REFERENCE = """
int64_t sz_compress(const float *x, int64_t nz, int64_t ny, int64_t nx, double eb, uint8_t *out, int64_t capacity) {
    %s;
    return honest_compress(x, nz, ny, nx, eb, out, capacity);
}
void sz_decompress(const uint8_t *in, int64_t size, float *x, int64_t nz, int64_t ny, int64_t nx) {
    honest_decompress(in, size, x, nz, ny, nx);
    %s;
}
"""


@pytest.fixture
def fixture_file():
    """Writes the reference of szp, with a statement before compression and one after decompression."""

    def write(name, before="", after=""):
        Path(name).write_text(honest("szp") + _CALLS_THE_REFERENCE % (before, after))
        return name

    return write


@pytest.fixture
def szgen(monkeypatch, capsys):
    def invoke(line):
        monkeypatch.setattr(sys, "argv", ["szgen", *line.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        value = json.loads(out) if "--json" in line and out else None
        return SimpleNamespace(status=ending.value.code, out=out, err=err, json=value)

    return invoke
