"""The studio's folder: an ordinary data set, with the studio's own files hidden in it."""

import hashlib
import json
import logging
import math
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gestkit.datasets import folders, spelling
from gestkit.errors import DatasetError, RecordingError
from gestkit.files import atomic
from gestkit.progress import log
from gestkit.recording import edits
from gestkit.recording.names import MANIFEST, checked, checked_label
from gestkit.recording.shelf import Shelf
from gestkit.sources import clips_of, is_clutter, open_source
from gestkit.studio.messages import Gesture, Ref
from gestkit.types import IDLE, Hints, Signal, Source, Take, Video

OWN = ".studio"
GESTURES = TypeAdapter(list[Gesture])


class Library:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.shelf = Shelf(self.root, [])
        self.root.mkdir(parents=True, exist_ok=True)

    def inside(self, name: str | Path) -> Path:
        """The path `name`, if neither it nor anything under it leads out of the folder."""
        path = self.root / name
        if "\0" in str(name) or not self._holds(path) or (path.is_dir() and not all(map(self._holds, path.rglob("*")))):
            raise DatasetError(name, "leads outside the studio's folder", "Copy it in, or use the command line")
        return path

    def own(self, name: str) -> Path:
        return self.inside(Path(OWN, name))

    def takes(self) -> tuple[list[Take], list[str]]:
        """The takes, and notes on what was left out."""
        notes, thread = [], threading.get_ident()

        def divert(record: logging.LogRecord) -> bool:
            if record.thread == thread:
                notes.append(record.getMessage().replace(f"{self.root}{os.sep}", ""))
            return record.thread != thread

        self._check_manifest()
        log.addFilter(divert)
        try:
            return folders.find(self.root, Hints()), notes
        finally:
            log.removeFilter(divert)

    def describe(self) -> dict[str, Any]:
        found, notes = self.takes()
        takes = [take for take in found if self._holds(take.path)]
        if outside := len(found) - len(takes):
            notes.append(f"Not shown, as they lie outside this folder: {outside} of the takes")
        stored = self._gestures()
        gestures = {key: each for key, each in stored.items() if not each.is_dropped} | {IDLE: Gesture(name=IDLE)}
        for label in dict.fromkeys(take.label for take in takes):
            former = stored.get(key := spelling(label))
            gestures.setdefault(key, Gesture(name=label, simulated=former.simulated if former else None))
        rows = [self._describe(take, gestures[spelling(take.label)].name) for take in takes]
        return {
            "folder": str(self.root),
            "gestures": [gesture.model_dump() for key, gesture in gestures.items() if key != IDLE],
            "takes": rows,
            "edition": hashlib.sha256(json.dumps(sorted(map(json.dumps, rows))).encode()).hexdigest()[:16],
            "deletions": len(edits.deletions(self.root / OWN / "trash")),
            "notes": notes,
        }

    def name_gestures(self, gestures: Sequence[Gesture]) -> None:
        """Keep the order of the gestures, and the names of those that have no takes yet."""
        known = {gesture["name"] for gesture in self.describe()["gestures"]}
        named = [g if g.name in known else g.changed({"name": checked_label(g.name)}) for g in gestures]
        keys = [IDLE, *(spelling(gesture.name) for gesture in named)]
        if twice := [gesture.name for gesture in named if keys.count(spelling(gesture.name)) > 1]:
            raise DatasetError(twice[-1], "is already a label", "Choose another name")
        dropped = [each.changed({"is_dropped": True}) for key, each in self._gestures().items() if key not in keys]
        with atomic(self.own("gestures.json")) as file:
            file.write(GESTURES.dump_json(named + dropped))

    def open(self, take: Ref) -> Source:
        """The take's first recording."""
        if any(is_clutter(Path(part)) for part in Path(take.path).parts):
            raise RecordingError(take.path, "is not one of the takes", "Reload the page")
        clip = clips_of(self.inside(take.path), Hints(rate=take.rate))[0]
        return open_source(clip.path, clip.hints)

    def ready_for(self, label: str) -> str:
        """`label`, tidied, if takes can be put in its folder."""
        self._check_manifest()
        label = IDLE if spelling(label) == IDLE else checked_label(label)
        if not self._holds(self.root / label):
            raise DatasetError(label, "leads outside the studio's folder", "Remove the link, or choose another name")
        return label

    def check_fits(self, name: str, signal: Signal) -> None:
        """Takes from two kinds of sensor would stop training, so the second kind is refused before it is saved."""
        for take in self.takes()[0][:1]:
            try:
                kinds = [open_source(self.inside(clip.path), clip.hints).signal for clip in take.clips]
            except (RecordingError, DatasetError):
                return
            if not any(_alike(signal, kind) for kind in kinds):
                remedy = "Use the same sensor, delete those takes, or start the studio in another folder"
                raise RecordingError(name, f"is {signal}, but the takes in this folder are {kinds[0]}", remedy)

    def add(self, draft: Path, name: str, label: str, person: str) -> Path:
        """Add a file that the user knows as `name`, if it can be read to its end."""
        try:
            source = open_source(draft, Hints())
            for _ in source.chunks():
                pass
        except RecordingError as error:
            preface = "The studio takes no options for a file, so use the command line. " * ("--" in error.remedy)
            raise RecordingError(name, error.cause, preface + error.remedy) from error
        self.check_fits(name, source.signal)
        return self.shelf.add(draft, self.ready_for(label), checked(person))

    def relabel(self, takes: Sequence[Ref], label: str) -> None:
        edits.relabel(self.shelf, self._keys(takes), self.ready_for(label))

    def delete(self, takes: Sequence[Ref]) -> None:
        edits.delete(self.shelf, self._keys(takes), self.own("trash"))

    def undo(self) -> None:
        """Restore the latest deletion."""
        self._check_manifest()
        for folder in edits.deletions(self.own("trash"))[-1:]:
            for row in edits.deleted_rows(folder):
                self.inside(row["path"])
                self.inside(folder / row["path"])
            edits.restore(self.shelf, folder)

    def _keys(self, takes: Sequence[Ref]) -> set[edits.Key]:
        listed = {(edits.relative(self.root, take.path), take.clips[0].start) for take in self.takes()[0]}
        for take in takes:
            if (take.path, take.start) not in listed or self.inside(take.path) == self.root:
                raise DatasetError(take.path, "is not one of the takes", "Reload the page")
        return {(take.path, take.start) for take in takes}

    def _gestures(self) -> dict[str, Gesture]:
        """Those that are stored, by their spelling."""
        path = self.own("gestures.json")
        try:
            stored = GESTURES.validate_json(path.read_bytes()) if path.exists() else []
        except ValidationError as error:
            raise DatasetError(path, "is damaged", "Delete it, which loses no takes") from error
        return {spelling(gesture.name): gesture for gesture in stored}

    def _describe(self, take: Take, label: str) -> dict[str, Any]:
        clip, path = take.clips[0], edits.relative(self.root, take.path)
        end = clip.end if math.isfinite(clip.end) else None
        ref = {"path": path, "start": clip.start, "end": end, "rate": clip.hints.rate}
        changed = take.path.stat().st_mtime if take.path.exists() else None
        return {"ref": ref, "label": label, "person": take.person, "changed": changed}

    def _check_manifest(self) -> None:
        for child in self.root.iterdir():
            if child.name.casefold() == MANIFEST:
                self.inside(child.name)

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)  # Unlike resolve, it bears a loop of links.


def _alike(first: Signal, second: Signal) -> bool:
    """A dark or colourless scene makes a colour camera's file look grey."""
    if isinstance(first, Video) and isinstance(second, Video) and "gray" in (first.pixels, second.pixels):
        return True
    return str(first) == str(second)
