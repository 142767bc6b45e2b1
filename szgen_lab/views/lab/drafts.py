"""The user's edits. Until one is run it waits in the store's `drafts/`, so that it outlives the Python kernel."""

import contextlib
import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path

from szgen_lab.agents import Generation
from szgen_lab.agents.recorded import RECORDED_STORE
from szgen_lab.resources import digest, written_atomically
from szgen_lab.study.store import Store


@dataclass(frozen=True)
class Draft:
    original: Generation
    source: str
    has_run: bool = False

    def generation(self) -> Generation:
        """Running one edit twice gives one id, as judging one reply twice does."""
        edited = self.original.edited(self.source)
        origin = self.original.origin if self.original.agent == edited.agent else edited.origin
        return dataclasses.replace(edited, origin=origin, id=digest(self.original.id, self.source))


class Drafts:
    """One for each piece of code that was edited."""

    def __init__(self, store: Store) -> None:
        self._folder = None if store.folder == RECORDED_STORE else store.folder / "drafts"
        self._drafts: dict[str, Draft] = {}
        self.problem = ""
        """Why an edit is not safe on disk, if one is not."""
        for path in sorted(self._folder.glob("[!.]*.json")) if self._folder else ():
            try:
                record = json.loads(path.read_bytes())
                draft = Draft(Generation.from_json(record["original"]), record["source"])
                self._drafts[draft.original.id] = draft
            except (OSError, ValueError, KeyError, TypeError, AttributeError):
                self.problem = f"The saved edit {path} is damaged and was left out."

    def of(self, original: Generation | None) -> Draft | None:
        return self._drafts.get(original.id) if original else None

    def not_yet_run(self) -> list[Draft]:
        return [draft for draft in self._drafts.values() if not draft.has_run]

    def keep(self, original: Generation, source: str) -> None:
        """The original's own text is no edit, and drops the draft."""
        if source == original.source:
            self._drafts.pop(original.id, None)
            self._remove_file(original)
            return
        self._drafts[original.id] = Draft(original, source)
        try:
            with written_atomically(self._path(original)) as partial:
                partial.write_text(json.dumps({"original": original.to_json(), "source": source}), encoding="ascii")
            self.problem = ""
        except OSError as error:
            self.problem = f"Your edit cannot be saved ({error}). Copy it elsewhere before you stop the notebook."

    def mark_run(self, draft: Draft) -> None:
        """Its trial keeps it from now on, unless the user typed on during the run."""
        if self.of(draft.original) == draft:
            self._drafts[draft.original.id] = dataclasses.replace(draft, has_run=True)
            self._remove_file(draft.original)

    def _path(self, original: Generation) -> Path:
        if self._folder is None:
            raise OSError("the recorded study is read-only")
        return self._folder / f"{digest(original.id)}.json"

    def _remove_file(self, original: Generation) -> None:
        with contextlib.suppress(OSError):
            self._path(original).unlink()
