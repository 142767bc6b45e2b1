"""Results as xarray Datasets, and those as JSON rows."""

import dataclasses
import datetime
import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from szgen_lab.fields import Field
from szgen_lab.fields.synthetic import shape_text
from szgen_lab.hardware import this_machine
from szgen_lab.sandbox import find_compiler
from szgen_lab.version import __version__


def gridded(records: Sequence[Any], coords: Mapping[str, Sequence[Any]], **inner_dims: tuple[str, ...]) -> xr.Dataset:
    """A variable for each field of the records, which fill the grid in C order. Arrays name their own dimensions."""
    shape = tuple(map(len, coords.values()))
    variables = {}
    for name in (field.name for field in dataclasses.fields(records[0])):
        values = np.array([getattr(record, name) for record in records])
        variables[name] = ((*coords, *inner_dims.get(name, ())), values.reshape(shape + values.shape[1:]))
    return xr.Dataset(variables, {name: list(labels) for name, labels in coords.items()})


def provenance(field: Field, isolation: str, notes: Sequence[str]) -> dict[str, str]:
    """Only text, so that the Dataset can be saved as NetCDF."""
    return {
        "data": field.name,
        "data_origin": field.origin,
        "data_sha256": field.sha256,
        "shape": shape_text(field.values.shape),
        "dtype": field.dtype,
        "machine": str(this_machine()),
        "compiler": find_compiler().version,
        "isolation": isolation,
        "szgen": __version__,
        "created": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "notes": "\n".join(dict.fromkeys(notes)),
    }


def rows(results: xr.Dataset) -> list[dict[str, Any]]:
    """One for each cell of `compare`'s or `scaling`'s grid, fit for JSON: what is not a finite number is None.

    The exception is an infinite error, which becomes the largest double, so that it still compares as above 1.
    """
    dims = results["status"].dims
    flat = results.drop_dims(set(results.dims) - set(dims))
    table = flat.to_dataframe(dims).reset_index().drop(columns="bound", errors="ignore")
    names = sorted(table.columns, key=lambda name: name not in flat.coords)
    return [{name: _plain(name, row[name]) for name in names} for row in table.to_dict("records")]


def _plain(name: str, value: Any) -> Any:
    if not isinstance(value, float) or math.isfinite(value):
        return value
    return sys.float_info.max if name == "max_error_over_bound" and value == math.inf else None
