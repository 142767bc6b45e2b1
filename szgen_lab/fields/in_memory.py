"""xarray's own objects as fields."""

import xarray as xr

from szgen_lab.errors import InputError
from szgen_lab.fields.field import Field
from szgen_lab.fields.labelled import read_values
from szgen_lab.fields.variables import choose_variable


def from_xarray(data: object, var: str | None, fills: tuple[float, ...]) -> Field:
    """Decoded data is taken as it is, with NaN for what is missing. Attributes of undecoded data are applied."""
    kind = type(data).__name__
    if isinstance(data, xr.DataTree):
        groups = {node.path: node.to_dataset(inherit=False) for node in data.subtree}
        name, variable = choose_variable("The DataTree", groups, var)
    elif isinstance(data, xr.Dataset):
        name, variable = choose_variable("The Dataset", {"/": data}, var)
    else:
        array = data if isinstance(data, xr.DataArray) else xr.DataArray(data)
        name, variable = "array" if array.name is None else str(array.name), array.variable
        if var not in (None, name):
            raise InputError(f"--var is for data with several variables, and this is one {kind}. Leave it out.")
    return Field(name, *read_values(name, variable, fills), origin=f"user's {kind}")
