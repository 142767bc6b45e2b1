"""The store: a folder with one whole JSON file for each trial."""

import json
import os
import re
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from szgen_lab.agents import Generation
from szgen_lab.agents.recorded import RECORDED_STORE
from szgen_lab.errors import InputError
from szgen_lab.judge import Result
from szgen_lab.resources import user_path, written_atomically
from szgen_lab.study.schema import require_declared_types
from szgen_lab.study.trial import Trial

FORMAT_VERSION = 1
DEFAULT_STORE = "szgen-store"
Record = TypeVar("Record")


class StoreWarning(UserWarning):
    """A file in the store is damaged, and what it held is missing from the listing."""


class Store:
    """Files are written under another name and renamed, so a killed writer leaves each whole or absent.

    A generation waits in `pending/` from the moment that it is paid for until its trial is saved.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        """`recorded` names the shipped study. The default is SZGEN_STORE, or `szgen-store` in the current folder."""
        folder = folder or os.environ.get("SZGEN_STORE") or DEFAULT_STORE
        self.folder = RECORDED_STORE if folder == "recorded" else user_path(folder).absolute()

    @classmethod
    def of(cls, store: "StoreLike") -> "Store":
        return store if isinstance(store, Store) else cls(store)

    def require_writable(self) -> None:
        if self.folder == RECORDED_STORE:
            raise InputError("The recorded study is read-only. Name another store.")
        try:
            (self.folder / "trials").mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder / "trials").close()
        except OSError as error:
            raise InputError(f"Cannot write to the store {self.folder}: {error.strerror}.") from error

    def hold(self, generation: Generation) -> None:
        self._write(self._pending_path(generation), {"generation": generation.to_json()})

    def save(self, trial: Trial) -> None:
        stamp = re.sub(r"\D", "", trial.created)[:17]
        name = f"{stamp}-{trial.result.kernel}-{trial.result.target}-{trial.id}.json"
        parts = {"result": trial.result.to_json(), "generation": trial.generation.to_json()}
        self._write(self.folder / "trials" / name, {"id": trial.id, "created": trial.created, **parts})
        self._pending_path(trial.generation).unlink(missing_ok=True)

    def trials(self) -> list[Trial]:
        """Oldest first. A trial counts once, however many copies of its file there are."""
        by_id = {trial.id: trial for trial in self._read_all("trials", _trial)}
        return sorted(by_id.values(), key=lambda trial: trial.created)

    def pending(self) -> list[Generation]:
        """Replies that have no trial yet, oldest first."""
        held = self._read_all("pending", _generation)
        # A writer may have been killed between saving a trial and removing its reply from here.
        judged = {trial.generation.id for trial in self.trials()} if held else set()
        return sorted((one for one in held if one.id not in judged), key=lambda one: one.created)

    def find(self, trial_id: str) -> Trial:
        """By its id, or the start of it."""
        found = [trial for trial in self.trials() if trial.id.startswith(trial_id.strip().lower())]
        if not found:
            raise InputError(f"No trial in {self.folder} has the id '{trial_id}'. `szgen report` lists them.")
        if len(found) > 1:
            raise InputError(f"{len(found)} trials have an id that starts with '{trial_id}'. Give more of it.")
        return found[0]

    def _pending_path(self, generation: Generation) -> Path:
        return self.folder / "pending" / f"{re.sub(r'[^0-9a-f]', '', generation.id)}.json"

    def _write(self, path: Path, record: dict[str, Any]) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION, **record}, indent=1, allow_nan=False)
        with written_atomically(path) as partial:
            partial.write_text(text + "\n", encoding="ascii")

    def _files(self, subfolder: str) -> list[Path]:
        # Not `glob`, to which a folder that cannot be read looks empty.
        try:
            paths = sorted((self.folder / subfolder).iterdir())
        except FileNotFoundError:
            return []
        except OSError as error:
            raise InputError(f"Cannot read the store {self.folder}: {error.strerror}.") from error
        return [path for path in paths if path.suffix == ".json" and not path.name.startswith(".")]

    def _read_all(self, subfolder: str, parse: Callable[[dict[str, Any]], Record]) -> list[Record]:
        records = []
        for path in self._files(subfolder):
            try:
                record = json.loads(path.read_bytes(), parse_constant=_refuse_constant)
                if (version := record["format_version"]) <= FORMAT_VERSION:
                    records.append(parse(record))
                    continue
            except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
                message = f"{path} is damaged and was left out ({type(error).__name__}: {error})."
                warnings.warn(message, StoreWarning, stacklevel=3)
                continue
            raise InputError(f"{path} has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade.")
        return records


StoreLike = Store | str | os.PathLike[str] | None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _with_tuples(value: Any) -> Any:
    """JSON turns tuples into lists, and a trial that is read back must equal the one that was saved."""
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _generation(record: dict[str, Any]) -> Generation:
    generation = Generation.from_json(record["generation"])
    require_declared_types(generation)
    return generation


def _trial(record: dict[str, Any]) -> Trial:
    generation, result = Generation.from_json(record["generation"]), Result.from_json(_with_tuples(record["result"]))
    trial = Trial(generation, result, record["created"], record["id"])
    require_declared_types(trial)
    return trial


def report(store: StoreLike = None) -> list[Trial]:
    """Every trial of a store, oldest first."""
    opened = Store.of(store)
    if not opened.folder.is_dir():
        raise InputError(f"There is no store at {opened.folder}. `szgen run` makes one; `recorded` is the shipped one.")
    if not (opened.folder / "trials").exists() and any(opened.folder.glob("*.json")):
        raise InputError(f"{opened.folder} is not a store: it has no trials folder. Name the folder above that one.")
    return opened.trials()
