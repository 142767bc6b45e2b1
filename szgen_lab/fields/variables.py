"""Which variables of a dataset are fields, by the CF conventions, and which of them is meant."""

import difflib
import posixpath
import re
from collections.abc import Iterator, Mapping

import xarray as xr

from szgen_lab.errors import InputError
from szgen_lab.fields.labelled import Groups, is_packed
from szgen_lab.fields.synthetic import shape_text

_NAMES_COORDINATES = re.compile(r"((node|edge|face)_)?coordinates|bounds|climatology|grid_mapping|\w+_connectivity")
_COORDINATE_UNITS = re.compile(r"degrees?_?(north|east|N|E)|\w+ since .*")
_MOST_LISTED = 500


def field_variables(groups: Groups) -> dict[str, xr.Variable]:
    """By `group/name`. Masks, indices and unmarked coordinates count only where there is nothing else."""
    coordinates = set(_coordinates(groups))
    numeric = {
        name: variable
        for name, variable in _variables(groups).items()
        if name not in coordinates and variable.ndim and variable.dtype.kind in "fiu"
    }
    data = {name: variable for name, variable in numeric.items() if not _looks_like_a_coordinate(name, variable)}
    real = {name: variable for name, variable in data.items() if variable.dtype.kind == "f" or is_packed(variable)}
    return real or data or numeric


def choose_variable(owner: str, groups: Groups, asked: str | None) -> tuple[str, xr.Variable]:
    """A name without its group is enough where only one group has it."""
    variables, fields = _variables(groups), field_variables(groups)
    if asked is None:
        if len(fields) == 1:
            return next(iter(fields.items()))
        if not fields:
            raise InputError(f"{owner} has no field: no array of numbers, other than coordinates and their bounds.")
        raise InputError(f"{owner} has {len(fields)} fields. Choose one with --var: {_listed(fields)}.")
    wanted = asked.strip().strip("/")
    found = [wanted] if wanted in variables else [name for name in variables if name.endswith(f"/{wanted}")]
    if len(found) > 1:
        namesakes = _listed({name: variables[name] for name in found})
        raise InputError(f"{owner} has '{asked}' in {len(found)} groups. Choose one with --var: {namesakes}.")
    choices = f" Its fields: {_listed(fields)}." if fields else ""
    if not found:
        spellings = {name.lower(): name for name in fields}
        hint = "".join(
            f" Did you mean '{spellings[near]}'?" for near in difflib.get_close_matches(wanted.lower(), spellings, 1)
        )
        raise InputError(f"{owner} has no variable '{asked}'.{hint}{choices}")
    if found[0] in _coordinates(groups):
        raise InputError(f"'{asked}' describes the coordinates of {owner}, and is not a field.{choices}")
    return found[0], variables[found[0]]


def _path(group: str, name: object) -> str:
    return posixpath.normpath(posixpath.join(group, str(name))).lstrip("/")


def _variables(groups: Groups) -> dict[str, xr.Variable]:
    return {_path(group, name): one for group, dataset in groups.items() for name, one in dataset.variables.items()}


def _coordinates(groups: Groups) -> Iterator[str]:
    """What the file itself declares to be a coordinate, a bound or a mesh."""
    variables = _variables(groups)
    for group, dataset in groups.items():
        yield from (_path(group, name) for name in dataset.coords)
        for attributes in (dataset.attrs, *(one.encoding | one.attrs for one in dataset.variables.values())):
            for key, names in attributes.items():
                if isinstance(names, str) and _NAMES_COORDINATES.fullmatch(str(key)):
                    for name in names.split():
                        yield from _nearest(group, name, variables)


def _nearest(group: str, name: str, variables: Mapping[str, xr.Variable]) -> list[str]:
    """A reference is looked up in its own group, then in each one above it."""
    if _path(group, name) in variables:
        return [_path(group, name)]
    return _nearest(posixpath.dirname(group), name, variables) if group.strip("/") else []


def _looks_like_a_coordinate(name: str, variable: xr.Variable) -> bool:
    is_bound = name.endswith(("_bnds", "_bounds"))
    return is_bound or _COORDINATE_UNITS.fullmatch(str(variable.attrs.get("units"))) is not None


def _listed(variables: Mapping[str, xr.Variable]) -> str:
    entries = [f"{name} ({shape_text(variable.shape)})" for name, variable in variables.items()]
    more = f" and {len(entries) - _MOST_LISTED} more" if len(entries) > _MOST_LISTED else ""
    return ", ".join(entries[:_MOST_LISTED]) + more
