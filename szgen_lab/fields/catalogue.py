"""The real fields that come with the lab."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from szgen_lab.errors import Unavailable
from szgen_lab.fields.field import Field
from szgen_lab.resources import cached, digest, read_yaml, shipped

DEFAULT_FIELD = "air_temperature"


@dataclass(frozen=True)
class CatalogueEntry:
    name: str
    description: str
    file: str
    variable: str
    dtype: str

    def load(self) -> Field:
        try:
            import iris_sample_data
        except ImportError as error:
            raise Unavailable("The real fields are missing: pip install iris-sample-data") from error
        source = Path(iris_sample_data.path) / self.file

        def convert(output: Path) -> None:
            from szgen_lab.fields.netcdf import read_variable

            _, values, fills = read_variable(source, self.variable)
            with output.open("wb") as file:
                np.savez(file, values=values, fills=np.array(fills))

        # Every judging reads these, and importing xarray takes longer than all the cases.
        key = digest(self.file, self.variable, iris_sample_data.__version__)
        with np.load(cached(f"{self.name}-{key}.npz", convert)) as saved:
            origin = f"iris-sample-data, {self.file}, {self.variable}"
            return Field(self.name, saved["values"], tuple(saved["fills"].tolist()), origin)


@functools.cache
def catalogue() -> dict[str, CatalogueEntry]:
    entries = read_yaml(shipped("datasets", "fields.yaml"), "field catalogue")
    return {name: CatalogueEntry(name, **entry) for name, entry in entries.items()}
