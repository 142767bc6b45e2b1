"""Reads a user's NetCDF or HDF5 file in a process of its own.

The NetCDF library crashes on some damaged and some valid HDF5 files, and would take a notebook with it.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

from szgen_lab.errors import InputError
from szgen_lab.fields.field import Array
from szgen_lab.fields.formats import unreadable


def read_variable(path: Path, variable: str | None, fills: tuple[float, ...]) -> tuple[str, Array, tuple[float, ...]]:
    name, values, declared = _call("read_variable", path, variable, fills)
    return name, values, declared


def field_names(path: Path) -> list[str]:
    return list(_call("field_names", path))


def _call(function: str, path: Path, *arguments: object) -> Any:
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((function, path, *arguments)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    if done.returncode == 1:
        raise RuntimeError(f"The reader of {path.name} failed:\n{done.stderr.decode(errors='replace')}")
    if done.returncode:
        raise unreadable(path, f"its process ended with status {done.returncode}")
    answer = pickle.loads(done.stdout)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _serve() -> None:
    # The C libraries print to standard output too.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    from szgen_lab.fields import netcdf

    function, *arguments = pickle.load(sys.stdin.buffer)
    try:
        answer = getattr(netcdf, function)(*arguments)
    except (InputError, MemoryError) as error:
        answer = error
    pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
    answers.close()
    os._exit(0)  # After a failed open, the library's own clean-up can crash.


if __name__ == "__main__":
    _serve()
