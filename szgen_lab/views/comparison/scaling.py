"""Strong and weak scaling as one chart."""

from typing import Any

import altair as alt
import xarray as xr

from szgen_lab.comparison import rows
from szgen_lab.views.comparison import captions, style
from szgen_lab.views.comparison.captions import Row

_WORKERS = {"openmp": "OpenMP threads", "mpi": "MPI ranks"}


def scaling_chart(results: xr.Dataset) -> alt.TopLevelMixin:
    """Speedup for strong scaling and efficiency for weak, with the ideal drawn in."""
    found = [row | {"team": _WORKERS.get(row["target"], row["target"])} for row in rows(results)]
    teams, sizes = list(dict.fromkeys(row["team"] for row in found)), results["workers"].values.tolist()
    lines = [
        alt.hconcat(
            *(
                _panel([row for row in found if (row["mode"], row["step"]) == (mode, step)], teams, sizes)
                for mode in results["mode"].values
            )
        )
        for step in results["step"].values
    ]
    caption = captions.scaling_subject(results)
    if results["rounds"].any():
        caption += [
            captions.measured_on(results),
            "Strong: the same input for every team. Weak: that input for each worker. Dashed: the ideal",
            "Upright lines: the median's 95% interval, or the range of under six rounds",
        ]
    faults = (f"Not drawn, {row['status']}: {row['team']}, {row['workers']}" for row in found if row["status"] != "ok")
    caption += [*dict.fromkeys(faults), *captions.notes(results)]
    if results["noisy"].any():
        caption.append("Noisy timing: do not quote these figures")
    return style.finished(alt.vconcat(*lines), "Scaling", caption)


def _panel(found: list[Row], teams: list[str], sizes: list[int]) -> Any:
    mode, step = found[0]["mode"], found[0]["step"]
    is_strong = mode == "strong"
    ends = {"value": "speedup", "low": "speedup_low", "high": "speedup_high"}
    points = [
        row | {end: row[name] / (1 if is_strong else row["workers"]) for end, name in ends.items()}
        for row in found
        if row["status"] == "ok"
    ]
    ideal = [{"workers": size, "value": size if is_strong else 1} for size in sizes]
    scale = alt.Scale(domain=[1, max(*sizes, 2)], nice=False, padding=14, zero=False)
    x = alt.X("workers:Q", title="Threads or ranks", scale=scale, axis=alt.Axis(values=sizes, format="d"))

    def up(name: str) -> alt.Y:
        axis = alt.Axis(tickCount=5, format="~g" if is_strong else "%")
        return alt.Y(f"{name}:Q", title="Speedup" if is_strong else "Efficiency", axis=axis)

    (colour, shape), base = style.series("team", teams), alt.Chart(style.data(points)).encode(x)
    tooltip = ["team:N", "workers:Q", *(alt.Tooltip(f"{name}:Q", format=".2f") for name in ("value", "gb_per_s"))]
    layers = alt.layer(
        alt.Chart(style.data(ideal)).mark_line(color=style.QUIET, strokeDash=[4, 3]).encode(x, up("value")),
        base.mark_line().encode(up("value"), colour),
        base.mark_rule().encode(up("low"), alt.Y2("high:Q"), colour),
        base.mark_point(filled=True, size=60, opacity=1).encode(up("value"), colour, shape, tooltip=tooltip),
    )
    title = f"{mode.capitalize()} scaling" + f", {step}" * (step != "run")
    return layers.properties(width=300, height=170, title=alt.Title(title, fontSize=12))
