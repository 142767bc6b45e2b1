import base64
import dataclasses
from xml.etree import ElementTree

import nbformat
import pytest

from szgen_lab import InputError, Verdict, rate_distortion_chart, throughput_chart
from szgen_lab.views.charts import charts
from szgen_lab.views.rendering import as_bundle, as_svg

both_charts = pytest.mark.parametrize("draw", [throughput_chart, rate_distortion_chart])


def drawn(chart):
    return ElementTree.fromstring(as_svg(chart))


def words(chart):
    return " ".join(drawn(chart).itertext())


def marks(chart, kind):
    """What Vega says that each drawn mark shows."""
    return [mark.get("aria-label") for mark in drawn(chart).iter() if mark.get("aria-roledescription") == kind]


def test_each_speed_has_its_own_bar_and_interval(make_trial):
    trial = make_trial()
    bars, rules = marks(throughput_chart(trial), "bar"), marks(throughput_chart(trial), "rule mark")
    assert len(bars) == len(rules) == 7
    for speed in trial.result.speeds:
        rate, name = speed.gb_per_s, f"program: {speed.program}"
        assert any(name in bar and f": {rate.median:g};" in bar for bar in bars)
        assert any(name in rule and f": {rate.low:g};" in rule and f"high: {rate.high:g}" in rule for rule in rules)


@both_charts
def test_a_figure_names_its_own_machine_field_and_team(make_trial, draw):
    text = words(draw(make_trial()))
    assert "Measured on Faraway CPU, 96 CPUs, with 48 threads" in text
    assert "some_field" in text
    assert "noisy" not in text.lower()
    assert "Replayed" not in text


@both_charts
def test_a_figure_says_replayed_and_noisy(make_trial, draw):
    text = words(draw(make_trial({"replayed": True}, noisy=True)))
    assert "Replayed reply of fixture" in text
    assert "noisy" in text.lower()


def test_a_range_is_not_called_a_95_percent_interval(make_trial):
    few = tuple(dataclasses.replace(speed, elapsed_s=(1, 1, 1)) for speed in make_trial().result.speeds)
    assert "95%" in words(throughput_chart(make_trial()))
    assert "3 calls. Lines: their range" in words(throughput_chart(make_trial(speeds=few)))


def test_a_warning_about_the_cache_stays_with_the_bars(make_trial):
    assert "fits the cache" in words(throughput_chart(make_trial(warnings=("The input fits the cache.",))))


def test_a_failed_trials_curve_carries_its_verdict(make_trial):
    assert "Verdict degraded" in words(rate_distortion_chart(make_trial(verdict=Verdict.DEGRADED, speeds=())))


def test_coinciding_curves_are_drawn_widest_first(make_trial):
    svg = drawn(rate_distortion_chart(make_trial()))
    lines = [mark for mark in svg.iter() if mark.get("aria-roledescription") == "line mark"]
    widths = [float(line.get("stroke-width")) for line in lines]
    assert len({line.get("stroke") for line in lines}) == 3
    assert widths == sorted(set(widths), reverse=True)


def test_the_chosen_bound_is_marked(make_trial):
    (label,) = marks(rate_distortion_chart(make_trial()), "text mark")
    assert label == "Bits per value: 7; PSNR (dB): 65; label: chosen: relative 0.001"


def test_points_without_a_psnr_are_named(make_trial):
    curve = [dataclasses.replace(p, psnr_db=None) if p.rel == 1e-4 else p for p in make_trial().result.curve]
    text = words(rate_distortion_chart(make_trial(curve=tuple(curve))))
    assert "Not drawn, having no PSNR" in text
    assert "relative 0.0001 (candidate, tuned, reference)" in text


def test_a_wholly_lossless_curve_says_so(make_trial):
    curve = tuple(dataclasses.replace(point, psnr_db=None, rel=None) for point in make_trial().result.curve)
    assert "No point has a PSNR." in words(rate_distortion_chart(make_trial(curve=curve)))


@both_charts
def test_a_trial_without_figures_has_no_chart(make_trial, draw):
    trial = make_trial(speeds=(), curve=())
    assert charts(trial) == []
    with pytest.raises(InputError, match="has no"):
        draw(trial)


@both_charts
def test_hostile_names_stay_text(make_trial, hostile, draw):
    svg = drawn(draw(make_trial({"model": "\x00\ud800"}, data=hostile)))
    assert not [node for node in svg.iter() if node.tag.endswith(("img", "script"))]
    assert "<img src=x" in "".join(svg.itertext())


@both_charts
def test_the_bundle_is_valid_in_a_notebook_and_has_a_picture(make_trial, draw):
    data, metadata = as_bundle(draw(make_trial()))
    output = nbformat.v4.new_output("display_data", data, metadata=metadata)
    assert base64.b64decode(output.data["image/png"]).startswith(b"\x89PNG")
    assert "Faraway CPU" in output.data["text/plain"]
