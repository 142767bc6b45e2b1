"""The field that the pickers name. Every keystroke asks for it, so what was read is kept."""

import functools
from pathlib import Path

from szgen_lab.errors import InputError
from szgen_lab.fields import Field, isolated, load_field, sdr
from szgen_lab.fields.formats import has_variables
from szgen_lab.fields.limits import size_text
from szgen_lab.views.lab.choices import OWN_FILE, SDRBENCH, Choices, existing_file


class NotFetched(InputError):
    """An SDRBench field may mean a long download, which no picker starts by itself."""


def variables(choices: Choices) -> tuple[str, ...]:
    """What “Variable” offers."""
    if choices.field == SDRBENCH:
        return tuple(sdr.field_names(choices.dataset))
    if choices.field != OWN_FILE:
        return ()
    path = _file(choices)
    if isinstance(found := _variables_of(path, _version(path)), InputError):
        raise InputError(str(found))
    return found


def chosen_field(choices: Choices, offered: tuple[str, ...], fetched: Field | None) -> Field:
    """`fetched` is the SDRBench field that the user last asked to load."""
    if choices.field not in (OWN_FILE, SDRBENCH):
        return _catalogued(choices.field)
    try:
        fills = tuple(float(word) for word in choices.fill.replace(",", " ").split())
    except ValueError as error:
        raise InputError(f"A fill value must be a number such as 1e35, not '{choices.fill}'.") from error
    if offered and not choices.var:
        raise InputError(f"There are {len(offered)} fields. Choose one under “Variable”.")
    if choices.field == OWN_FILE:
        path, shape = _file(choices), None if offered else choices.shape.strip() or None
        found = _loaded(path, choices.var or None, shape, choices.dtype or None, fills, _version(path))
    else:
        found = _loaded(_already_fetched(choices, fetched), None, None, choices.dtype or None, fills, None)
    if isinstance(found, InputError):
        raise InputError(str(found))
    return found


def _already_fetched(choices: Choices, fetched: Field | None) -> Field:
    if fetched and fetched.name == f"{choices.dataset}/{choices.var}":
        return fetched
    entry = sdr.find_entry(choices.dataset, choices.var)
    raise NotFetched(
        f"“Load the field” reads {entry.filename} ({size_text(entry.nbytes)}) from SDRBENCH_DATA or the cache, "
        "or else downloads it."
    )


def _file(choices: Choices) -> Path:
    return existing_file(choices.field_file, "your NetCDF, HDF5, .npy or raw file").absolute()


def _version(path: Path) -> tuple[int, int]:
    """As an argument of a cached function, it keeps a rewritten file from being missed."""
    status = path.stat()
    return status.st_mtime_ns, status.st_size


_catalogued = functools.cache(load_field)


# These two return a refusal, so that it is cached too: reaching it can take a second.
@functools.lru_cache(maxsize=1)
def _variables_of(path: Path, version: tuple[int, int]) -> tuple[str, ...] | InputError:
    try:
        return tuple(isolated.field_names(path)) if has_variables(path) else ()
    except InputError as refusal:
        return refusal


@functools.lru_cache(maxsize=1)
def _loaded(
    data: Path | Field,
    var: str | None,
    shape: str | None,
    dtype: str | None,
    fills: tuple[float, ...],
    version: tuple[int, int] | None,
) -> Field | InputError:
    try:
        return load_field(data, var=var, shape=shape, dtype=dtype, fill=fills)
    except InputError as refusal:
        return InputError(str(refusal))  # without its traceback, which holds the values
