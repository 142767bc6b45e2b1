import dataclasses
import hashlib
from pathlib import Path

import numpy as np
import pytest
from local_sdrbench import local_copy

from szgen_lab import InputError, Unavailable, load_field
from szgen_lab.fields import limits, sdr


@pytest.fixture(autouse=True)
def values(_clean_surroundings, monkeypatch):
    return local_copy(monkeypatch)


@pytest.mark.parametrize(
    ("name", "var"),
    [
        *((name, None) for name in ("xgc/mesh_psi", "xgc/raw/mesh_psi", "sdrbench:XGC/MESH_PSI")),
        *((name, "mesh_psi") for name in ("xgc", "xgc/raw")),
    ],
)
def test_a_field_by_name_takes_its_shape_and_type_from_the_package(name, var, values):
    field = load_field(name, var=var)
    assert (field.name, field.dtype) == ("xgc/raw/mesh_psi", "float64") and np.array_equal(field.values, values)


def test_only_the_published_bytes_are_credited_to_sdrbench(values):
    assert "differs from SDRBench's" in load_field("xgc/mesh_psi").origin
    published = dataclasses.replace(sdr.find_entry("xgc/mesh_psi"), sha256=hashlib.sha256(values).hexdigest())
    assert sdr.read_entry(published).origin.startswith("SDRBench, xgc/")


@pytest.mark.parametrize(
    ("name", "var", "found"),
    [
        ("hurricane-isabel/P", None, "hurricane-isabel/snapshot/P"),
        ("hurricane_isabel/P/07", None, "hurricane-isabel/P/P/07"),
        ("hurricane-isabel/P/P/07", None, "hurricane-isabel/P/P/07"),
        ("hurricane-isabel/P", "P/07", "hurricane-isabel/P/P/07"),
        ("qmcpack", None, "qmcpack/preconditioned/einspline"),
    ],
)
def test_variants_and_steps(name, var, found, monkeypatch):
    monkeypatch.setattr(limits, "available_memory_bytes", lambda: 1 << 40)
    assert sdr.full_name(sdr.find_entry(name, var)) == found


@pytest.mark.parametrize(
    ("name", "var", "message"),
    [
        ("nyx", None, "6 fields. Choose one with --var: baryon_density, "),
        ("nyx/temprature", None, "did you mean 'temperature'"),
        ("sdrbench:nix/temperature", None, "did you mean 'nyx'"),
        ("nyx/temperature", "velocity_x", "unknown nyx variant"),
        ("nyx/original/temperature", "velocity_x", "Leave --var out"),
        ("nyx/temperature.f32", None, "There is no file"),
        ("basilisk-turbulence/large/u", None, "the limit is"),
    ],
)
def test_bad_names_and_sizes_are_refused_before_any_download(name, var, message, monkeypatch):
    monkeypatch.setattr(limits, "available_memory_bytes", lambda: 16 << 30)
    Path("nyx").mkdir()
    with pytest.raises(InputError, match=message):
        load_field(name, var=var)


def test_a_field_that_cannot_be_had_says_where_to_put_it():
    with pytest.raises(Unavailable, match=r"no network.*mesh\.bp_rz.*SDRBENCH_DATA"):
        load_field("xgc/mesh_rz")
