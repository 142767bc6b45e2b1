import math

import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from szgen_lab import InputError
from szgen_lab.comparison import fidelity as module
from szgen_lab.comparison.fidelity import BIN_CENTRES, fidelity, ssim
from szgen_lab.comparison.section import Section
from szgen_lab.fields import Field


def noisy_pair(shape, seed=0):
    rng = np.random.default_rng(seed)
    values = 1e6 + rng.normal(size=shape).cumsum(-1)
    return values, values + rng.uniform(-0.5, 0.5, shape)


def scaled(values, field):
    return (values - field.extremes[0]) / field.value_range


def test_psnr_and_the_histogram_are_those_of_the_valid_values():
    values, restored = noisy_pair((50, 900))
    valid = np.random.default_rng(1).random(values.shape) < 0.7
    values[~valid] = restored[~valid] = 1e20
    field = Field("f", values, (1e20,))
    found, errors = fidelity(field, restored, 0.4), (restored - values)[valid]
    expected = peak_signal_noise_ratio(values[valid], restored[valid], data_range=field.value_range)
    assert found.psnr_db == pytest.approx(expected)
    assert found.max_error_over_bound == np.abs(errors).max() / 0.4
    assert found.violations == np.count_nonzero(np.abs(errors) > 0.4) > 0
    inner = np.histogram(errors / 0.4, BIN_CENTRES.size - 2, (-1, 1))[0]
    assert found.error_counts.tolist() == [(errors < -0.4).sum(), *inner, (errors > 0.4).sum()]


@pytest.mark.parametrize(
    ("before", "after", "worst"),
    [
        (0, 0.5, 1),
        (0, np.nextafter(0.5, 1), np.nextafter(1, 2)),
        (np.nan, np.nan, 0),
        (-np.inf, -np.inf, 0),
        (np.nan, 0, math.inf),
        (0, np.nan, math.inf),
        (np.inf, -np.inf, math.inf),
    ],
)
def test_the_bound_has_no_slack_and_covers_nan(before, after, worst):
    found = fidelity(Field("f", np.array([before, 1.0, 2.0])), np.array([after, 1.0, 2.0]), 0.5)
    assert (found.max_error_over_bound, found.violations) == (worst, worst > 1)
    assert found.error_counts[[0, -1]].sum() == (worst > 1 and np.isfinite(before))


def test_psnr_is_infinite_when_exact_and_undefined_without_a_range():
    values = np.arange(9.0)
    assert fidelity(Field("f", values), values, 1).psnr_db == math.inf
    assert math.isnan(fidelity(Field("f", 0 * values), values, 1).psnr_db)


@pytest.mark.parametrize("shape", [(5, 40, 30), (1, 130, 9), (3, 500)])
def test_ssim_is_the_mean_of_scikit_images_over_the_planes(shape, monkeypatch):
    monkeypatch.setattr(module, "_BAND_VALUES", 1)
    values, restored = noisy_pair(shape)
    field = Field("f", values)
    planes = zip(scaled(values, field), scaled(restored, field), strict=True)
    expected = np.mean([structural_similarity(*pair, data_range=1) for pair in planes])
    assert ssim(field, restored) == pytest.approx(expected, abs=1e-9) and expected < 0.999


def test_ssim_leaves_out_windows_that_touch_a_fill():
    values, restored = noisy_pair((40, 60))
    values[:, :20], restored[:, :20] = 1e20, np.nan
    field = Field("f", values, (1e20,))
    expected = structural_similarity(scaled(values[:, 20:], field), scaled(restored[:, 20:], field), data_range=1)
    assert ssim(field, restored) == pytest.approx(expected, abs=1e-9)
    assert math.isnan(ssim(Field("f", values[:6, -6:]), restored[:6, -6:]))


def test_one_huge_error_spoils_only_its_own_windows():
    values, _ = noisy_pair((60, 60))
    restored = values.copy()
    restored[10, 10] = 1e30
    assert ssim(Field("f", values), restored) == pytest.approx(1 - 49 / 54**2, abs=1e-4)


@pytest.mark.parametrize(
    ("shape", "plane", "index"),
    [
        ((5, 6, 7), None, np.s_[2]),
        ((2, 3, 6, 7), 4, np.s_[1, 1]),
        ((1, 600, 1100), None, np.s_[0, ::2, ::3]),
        ((1000,), None, np.s_[None, 244:756]),
        ((1,), None, np.s_[None]),
    ],
)
def test_the_section_is_a_plane_or_the_middle_of_a_line(shape, plane, index):
    values = np.arange(float(math.prod(shape))).reshape(shape)
    assert np.array_equal(Section.of(Field("f", values), plane).cut(values), values[index])
    with pytest.raises(InputError, match="no plane 6"):
        Section.of(Field("f", values), 6)
