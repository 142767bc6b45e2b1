import numpy as np
import pytest

from szgen_lab import load_field
from szgen_lab.judge.quality import curve_point, require_reference_quality
from szgen_lab.verdicts import Failure


def point(field, stream_bytes, error):
    return curve_point("candidate", field, 1.0, stream_bytes, [field.values.ravel() + error])


def ramp(count):
    return load_field(np.linspace(0, 100, count))


def test_fill_values_and_nan_stay_out_of_range_and_error():
    field = load_field(np.array([0, 100, 1e35, np.nan]), fill=1e35)
    found = curve_point("candidate", field, 2.0, 8, [np.array([1.0, 99]), np.array([1e35, np.nan])])
    assert (found.ratio, found.bits_per_value, found.rel, found.max_error_over_bound) == (4, 16, 0.02, 0.5)
    assert found.psnr_db == pytest.approx(40)


@pytest.mark.parametrize(
    ("count", "stream_bytes", "error", "reference_error", "complaint"),
    [
        (4096, 11524, 0.5, 0.5, None),
        (4096, 11525, 0.5, 0.5, "at most 11524"),
        (4096, 10000, 0.56, 0.5, None),
        (4096, 10000, 0.57, 0.5, "PSNR"),
        (4095, 10000, 0.9, 0.5, None),
        (4096, 10000, 0.9, 0, None),
        (4096, 10000, 0, 0.5, None),
    ],
)
def test_size_and_psnr_are_held_to_the_references(count, stream_bytes, error, reference_error, complaint):
    field = ramp(count)
    points = point(field, stream_bytes, error), point(field, 10000, reference_error)
    if complaint is None:
        assert require_reference_quality(field, 0.05, *points) is None
        return
    with pytest.raises(Failure) as caught:
        require_reference_quality(field, 0.05, *points)
    assert caught.value.verdict == "degraded" and complaint in caught.value.reason
