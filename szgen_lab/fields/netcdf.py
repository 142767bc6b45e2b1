"""Reads one variable of a NetCDF file through xarray."""

from pathlib import Path

import numpy as np
import xarray as xr

from szgen_lab.fields.field import Array


def read_variable(path: Path, variable: str) -> tuple[str, Array, tuple[float, ...]]:
    """The variable's name, its values as stored, and its declared fill values."""
    with xr.open_dataset(path, engine="netcdf4", decode_cf=False) as dataset:
        data = dataset[variable]
        declared = [data.attrs[key] for key in ("_FillValue", "missing_value") if key in data.attrs]
        return variable, data.to_numpy(), tuple(float(fill) for fills in declared for fill in np.atleast_1d(fills))
