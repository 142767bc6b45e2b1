"""Comparisons and scaling runs as plain notebook outputs, which survive Papermill and saving."""

from collections.abc import Iterable

import altair as alt
import xarray as xr
from IPython.display import display

from szgen_lab.views.comparison.charts import comparison_charts
from szgen_lab.views.comparison.scaling import scaling_chart
from szgen_lab.views.comparison.tables import Table, comparison_table, scaling_table
from szgen_lab.views.html import render
from szgen_lab.views.rendering import as_bundle
from szgen_lab.views.wording import printable


def show_comparison(results: xr.Dataset, bound: float | str | None = None) -> None:
    """Displays the table and the charts. The errors and slices are those at `bound`, by default the middle one."""
    _show(comparison_table(results), comparison_charts(results, bound).values())


def show_scaling(results: xr.Dataset) -> None:
    _show(scaling_table(results), [scaling_chart(results)])


def _show(table: Table, charts: Iterable[alt.TopLevelMixin]) -> None:
    lines = [*table.heading, *map("  ".join, [table.columns, *table.rows]), *table.faults, *table.notes]
    page = render("output", body=render("comparison", table=table))
    display({"text/html": str(page), "text/plain": printable("\n".join(lines))}, raw=True)
    for chart in charts:
        data, metadata = as_bundle(chart)
        display(data, metadata=metadata, raw=True)
