"""NetCDF and HDF5 files, read through xarray."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from szgen_lab.errors import InputError
from szgen_lab.fields.field import Array
from szgen_lab.fields.formats import unreadable
from szgen_lab.fields.labelled import Groups, read_values
from szgen_lab.fields.variables import choose_variable, field_variables


def read_variable(
    path: Path, variable: str | None, fills: tuple[float, ...] = ()
) -> tuple[str, Array, tuple[float, ...]]:
    """The variable's name, its values with fills in place, and its declared fill values."""
    with _opened(path) as groups:
        name, data = choose_variable(path.name, groups, variable)
        with path.open("rb") as file:
            if file.read(3) == b"CDF":
                _require_whole_classic_file(path, name, groups["/"])
        return name, *read_values(f"{path.name}:{name}", data, fills)


def field_names(path: Path) -> list[str]:
    with _opened(path) as groups:
        return list(field_variables(groups))


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Groups]:
    """Nothing is decoded, so no time axis can fail to be, and nothing is read until it is asked for."""
    try:
        with warnings.catch_warnings():
            # They concern variables that cannot be fields, such as compound types.
            warnings.simplefilter("ignore", UserWarning)
            with netCDF4.Dataset(path.absolute()) as root:
                yield dict(_groups(root))
    except InputError:
        raise
    except (OSError, RuntimeError, ValueError, AttributeError, KeyError) as error:
        raise unreadable(path, getattr(error, "strerror", None) or error) from error


def _groups(group: netCDF4.Dataset) -> Iterator[tuple[str, xr.Dataset]]:
    """Not `xr.open_groups`, which ignores `decode_cf` and reads all text. The library takes float16 for text."""
    text = [name for name, variable in group.variables.items() if variable.dtype is str]
    store = xr.backends.NetCDF4DataStore(group)
    yield group.path, xr.open_dataset(store, decode_cf=False, create_default_indexes=False, drop_variables=text)
    for child in group.groups.values():
        yield from _groups(child)


def _require_whole_classic_file(path: Path, name: str, dataset: xr.Dataset) -> None:
    """Past the end of a classic file the library reads zeros without a word. Past the end of memory it fails."""
    file_bytes = path.stat().st_size
    cut_off = InputError(f"{path.name} is cut off: its header describes more data than its {file_bytes} bytes hold.")
    if sum(variable.nbytes for variable in dataset.variables.values()) > file_bytes:
        raise cut_off
    try:
        mapped = netCDF4.Dataset(path.name, memory=np.memmap(path, mode="r").data)
    except OSError:
        return  # It reads ahead of the header, which fails on a whole file that holds little else.
    with mapped:
        mapped.set_auto_maskandscale(False)
        try:
            mapped[name][(slice(-1, None),) * mapped[name].ndim]
        except RuntimeError as error:
            raise cut_off from error
