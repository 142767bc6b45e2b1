"""Comparisons and scaling runs as tables, the same in the terminal and the notebook."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import xarray as xr
from rich.console import Group
from rich.text import Text

from szgen_lab.comparison import rows
from szgen_lab.views import terminal
from szgen_lab.views.comparison import captions
from szgen_lab.views.comparison.captions import Row, figure
from szgen_lab.views.terminal import number

_NOISE = "~ The timed calls differed by over 10%. Use an idle machine, or more --timing-s."


@dataclass(frozen=True)
class Table:
    heading: list[str]
    columns: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    """The last cell of each is its status."""
    faults: list[str]
    notes: list[str]


def comparison_table(results: xr.Dataset) -> Table:
    found = sorted(rows(results), key=lambda row: -(row["rel"] or row["error_bound"]))
    is_timed = bool(results["rounds"].any())
    speeds = ("Workers", "Compress GB/s", "Decompress GB/s") * is_timed
    columns = ("Bound", "Codec", "Ratio", "Bits/value", "PSNR dB", "SSIM", "Error/bound", *speeds, "Status")
    cells = [
        (captions.bound_of(row), row["codec"], *_quality(row, results), *_speeds(row) * is_timed, row["status"])
        for row in found
    ]
    places: dict[tuple[str, str], list[Row]] = {}
    for row in found:
        if row["reason"]:
            places.setdefault((row["codec"], row["reason"]), []).append(row)
    faults = [f"{captions.places(chosen, results)}: {reason}" for (_, reason), chosen in places.items()]
    heading = [captions.subject(results), *([captions.measured_on(results)] if is_timed else [])]
    return Table(heading, columns, cells, faults, [*_notes(results), *captions.origins(results)])


def _quality(row: Row, results: xr.Dataset) -> tuple[str, ...]:
    cell = results.sel(codec=row["codec"], bound=row["rel"] or row["error_bound"])
    psnr_db, worst = float(cell["psnr_db"]), float(cell["max_error_over_bound"])
    # A miss by a hair must not be rounded to 1.
    error = figure(worst, ".9g" if 1 < worst < 1.001 else ".4g")
    psnr = "exact" if psnr_db == math.inf else figure(psnr_db, ".2f")
    return number(row["ratio"]), number(row["bits_per_value"]), psnr, number(row["ssim"], 6), error


def _speeds(row: Row) -> tuple[str, ...]:
    rates = (number(row[name], 3) + "~" * row["noisy"] for name in ("gb_per_s", "decompress_gb_per_s"))
    return captions.team_of(row), *rates


def scaling_table(results: xr.Dataset) -> Table:
    found = sorted(rows(results), key=lambda row: (row["mode"], row["step"]))
    columns = ("Scaling", "Step", "Target", "Workers", "MiB", "GB/s", "Speedup", "Efficiency", "Status")
    cells = [
        (
            *(row["mode"], row["step"], row["target"], str(row["workers"]), f"{row['timed_bytes'] / 2**20:.0f}"),
            number(row["gb_per_s"]),
            number(row["speedup"]) + "~" * row["noisy"],
            figure(row["efficiency"] or math.nan, ".0%"),
            row["status"],
        )
        for row in found
    ]
    faults = [f"{row['target']}, team of {row['workers']}: {row['reason']}" for row in found if row["reason"]]
    heading = [*captions.scaling_subject(results), *([captions.measured_on(results)] if results.rounds.any() else [])]
    return Table(heading, columns, cells, list(dict.fromkeys(faults)), _notes(results))


def _notes(results: xr.Dataset) -> list[str]:
    return [*([_NOISE] if results["noisy"].any() else []), *captions.notes(results)]


def terminal_view(table: Table) -> Group:
    colours = {"ok": "green", "unavailable": "yellow"}
    cells = [(*row[:-1], terminal.text(row[-1], colours.get(row[-1], "bold red"))) for row in table.rows]
    return Group(
        *map(terminal.text, table.heading),
        Text(),
        terminal.table(table.columns, cells),
        Text(),
        *(terminal.text(fault, "red") for fault in table.faults),
        *map(terminal.text, table.notes),
    )
