import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_replies import QUICK

from szgen_lab import InputError, check, load_field
from szgen_lab.fields import ErrorBound, catalogue
from szgen_lab.fields.bound import suspected_fill


def with_marker(marker, dtype="float32", low=250, high=300):
    values = np.linspace(low, high, 100).astype(dtype)
    values[40:45] = marker
    return values


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.floats(-50, 50, width=32), min_size=1), st.lists(st.sampled_from([np.nan, np.inf, -np.inf, 1e35])))
def test_a_relative_bound_is_a_share_of_the_valid_range(valid, missing):
    field = load_field(np.array(missing + valid, np.float32), fill=1e35)
    expected = 1e-2 * (max(valid) - min(valid)) or float(np.finfo(np.float32).tiny)
    assert ErrorBound.of(rel="1e-2").absolute_for(field) == expected


def test_the_range_covers_every_block_of_a_large_field():
    values = np.zeros(100_001, np.float32)
    values[[40_000, -1]] = -2, 3
    assert ErrorBound.of().absolute_for(load_field(values)) == 5e-3


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("value", [0, 273.15, np.nan])
def test_no_range_gives_the_smallest_normal_number(dtype, value):
    assert ErrorBound.of().absolute_for(load_field(np.full(9, value, dtype))) == np.finfo(dtype).tiny


@pytest.mark.parametrize("given", [0, -1e-3, np.nan, np.inf, "1,5", "1%", [1e-3]])
@pytest.mark.parametrize("kind", ["rel", "absolute"])
def test_a_bound_must_be_a_positive_number(kind, given):
    with pytest.raises(InputError, match="error bound must be"):
        ErrorBound.of(**{kind: given})


def test_two_bounds_are_refused():
    with pytest.raises(InputError, match="not both"):
        ErrorBound.of(1e-3, 0.5)


def test_a_range_beyond_float64_is_refused():
    with pytest.raises(InputError, match="overflows"):
        ErrorBound.of().absolute_for(load_field(np.array([-1e308, 1e308])))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("marker", [1e35, -1e20, 9.969209968386869e36, -9999, -999.9, np.float32(-999.9), -99.9, 32767])
def test_an_undeclared_fill_is_refused_with_advice_that_works(dtype, marker):
    with pytest.raises(InputError, match="inflate") as refusal:
        ErrorBound.of().absolute_for(load_field(with_marker(marker, dtype)))
    advised = float(re.search(r"--fill (\S+);", str(refusal.value))[1])
    assert ErrorBound.of().absolute_for(load_field(with_marker(marker, dtype), fill=advised)) == 0.05


def test_a_sentinel_smaller_than_the_data_is_noticed():
    assert suspected_fill(load_field(with_marker(-9999, low=95_000, high=105_000))) == "-9999.0"


@pytest.mark.parametrize(
    "values", [np.arange(10_000.0), np.geomspace(1, 1e30, 500), np.full(5, 1e35), with_marker(1e5)]
)
def test_real_extremes_are_not_taken_for_fills(values):
    assert suspected_fill(load_field(values)) is None


@pytest.mark.parametrize("name", catalogue())
def test_no_catalogue_field_has_an_undeclared_fill(name):
    assert suspected_fill(load_field(name)) is None


@pytest.mark.parametrize(
    ("values", "dtype"), [(with_marker(1e35).astype("float64"), None), (with_marker(1e35), "float64")]
)
def test_a_fill_is_still_matched_after_widening(values, dtype):
    assert load_field(values, dtype=dtype, fill=1e35).extremes == (250, 300)


def test_psnr_over_an_undeclared_fill_carries_a_warning():
    declared, undeclared = (
        check("tuned", "szp", data=load_field(with_marker(1e35), fill=fill), absolute=0.1, options=QUICK)
        for fill in (1e35, None)
    )
    assert declared.psnr_db < 100 < undeclared.psnr_db
    assert [any("--fill 1e+35" in line for line in one.warnings) for one in (declared, undeclared)] == [False, True]


@pytest.mark.parametrize("fills", [(1e35, 1e36), (-9999, -8888), (-9999, -5555), (-1e35, 1e36), (-9999, 1e20, 1e21)])
def test_several_undeclared_fills_are_all_named(fills):
    values = np.append(np.linspace(250, 300, 100), np.repeat(fills, 3)).astype("float32")
    with pytest.raises(InputError, match="inflate") as refusal:
        ErrorBound.of().absolute_for(load_field(values))
    advised = [float(fill) for fill in re.findall(r"--fill ([^ ;]+)", str(refusal.value))]
    assert len(advised) == len(fills) and ErrorBound.of().absolute_for(load_field(values, fill=advised)) == 0.05


@pytest.mark.parametrize("sigma", [1, 3, 6])
def test_a_heavy_tail_is_not_taken_for_fills(sigma):
    for seed in range(20):
        assert suspected_fill(load_field(np.random.default_rng(seed).lognormal(23, sigma, 5000))) is None
