"""SDRBench's fields by name. The `sdrbench` package finds them under SDRBENCH_DATA, or downloads them."""

import dataclasses

import numpy as np
import sdrbench

from szgen_lab.errors import InputError, Unavailable
from szgen_lab.fields.field import Field
from szgen_lab.fields.limits import require_room

PREFIX = "sdrbench:"


def dataset_names() -> list[str]:
    return list(sdrbench.catalog()["datasets"])


def variant_names() -> list[str]:
    """Each as `dataset/variant`."""
    names = (f"{name}/{variant}" for name in dataset_names() for variant in sdrbench.dataset(name).variants)
    return [name for name in names if field_names(name)]


def field_names(dataset: str) -> list[str]:
    return list(sdrbench.dataset(dataset).fields)


def names_a_dataset(name: str) -> bool:
    return name.lower().startswith(PREFIX) or name.split("/")[0].lower().replace("_", "-") in dataset_names()


def find_entry(name: str, var: str | None = None) -> sdrbench.Field:
    """The catalogue's entry for `dataset[/variant][/field]`. It reads no data, and refuses what is too large."""
    name = name[len(PREFIX) :] if name.lower().startswith(PREFIX) else name
    first, *rest = name.strip("/").split("/")
    try:
        dataset = sdrbench.dataset(first)
        # Hurricane has a variant P, and a field P in its first variant.
        is_a_field = var is None and "/".join(rest) in dataset
        if rest and not is_a_field and (var is not None or rest[0].lower() in map(str.lower, dataset.variants)):
            dataset = sdrbench.dataset(first, rest[0])
            # The fields of that variant are P/01 and so on, and the P need not be said twice.
            rest = rest if var is None and "/".join(rest) in dataset else rest[1:]
        if rest and var is not None:
            raise InputError(f"{name} already names a field. Leave --var out.")
        wanted = var or "/".join(rest)
        if not wanted and len(dataset.fields) != 1:
            raise InputError(
                f"SDRBench's {dataset.name}/{dataset.variant} has {len(dataset.fields)} fields. Choose one with "
                f"--var: {', '.join(dataset.fields)}. Its variants: {', '.join(dataset.variants)}."
            )
        entry = dataset.field(wanted or dataset.fields[0])
    except KeyError as error:
        raise InputError(f"SDRBench: {error.args[0]}") from error
    if entry.shape is None or entry.dtype is None:
        raise InputError(f"SDRBench's {entry.path} is not an array.")
    require_room(full_name(entry), entry.shape, np.dtype(entry.dtype).itemsize)
    return entry


def full_name(entry: sdrbench.Field) -> str:
    return f"{entry.dataset}/{entry.variant}/{entry.name}"


def read_entry(entry: sdrbench.Field) -> Field:
    try:
        values = np.array(entry.load())
    except MemoryError:
        raise
    except Exception as error:  # Its two mirrors use different HTTP libraries, each with errors of its own.
        raise Unavailable(
            f"Cannot get {full_name(entry)} from SDRBench ({error}). Without a network, put {entry.filename} "
            f"({entry.nbytes} bytes) in a folder, and name that folder in SDRBENCH_DATA."
        ) from error
    field = Field(full_name(entry), values, origin=f"SDRBench, {entry.dataset}/{entry.path}")
    # The package accepts a local file by its name and size alone.
    if entry.stored_shape == entry.shape and not entry.transpose and field.sha256 != entry.sha256:
        return dataclasses.replace(field, origin=f"a local {entry.filename} that differs from SDRBench's")
    return field
