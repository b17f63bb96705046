"""A data set's takes, from its folders or its manifest."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gestkit.datasets import manifest
from gestkit.errors import DatasetError
from gestkit.progress import log, some
from gestkit.sources import SUFFIXES, clips_of, is_clutter, is_take, natural
from gestkit.types import Hints, Take


def find(root: Path, hints: Hints) -> list[Take]:
    """A manifest says which takes there are. Without one, each folder is a label, or a split that holds labels."""
    if root.is_file():
        return _listed(root, hints)
    children = _children(root)
    if listing := next((child for child in children if child.name.casefold() == "manifest.csv"), None):
        takes = _listed(listing, hints)
        if unlisted := list(_unlisted(root, takes)):
            log.warning(f"Left out, as {listing} does not list them: {some(unlisted)}")
        return takes

    takes, strays = [], [child for child in children if child.suffix.lower() in SUFFIXES and child.is_file()]
    for folder in filter(Path.is_dir, children):
        split = manifest.SPLITS.get(folder.name.casefold())
        if split and any(child.is_dir() or child.suffix.lower() == ".csv" for child in _children(folder)):
            takes += [replace(take, split=take.split or split) for take in find(folder, hints)]
        elif paths := list(_takes_in(folder, strays)):
            takes += [Take(path, folder.name, clips_of(path, hints)) for path in paths]
        else:
            strays.append(folder)
    if strays and takes:
        log.warning(f"Left out, as they are not recordings in a label's folder: {some(strays)}")
    return takes


def _listed(listing: Path, hints: Hints) -> list[Take]:
    if listing.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise DatasetError(listing, "is not a data set", "Give a folder with a subfolder for each label, or a manifest")
    takes = []
    for row in manifest.read(listing):
        clips = clips_of(row.path, replace(hints, rate=row.rate or hints.rate))
        spans = tuple(replace(clip, start=row.start, end=row.end) for clip in clips)
        takes.append(Take(row.path, row.label, spans, row.person, row.split))
    return takes


def _unlisted(root: Path, takes: list[Take]) -> Iterator[Path]:
    listed = {Path(os.path.normpath(take.path)) for take in takes}
    holders = {folder for path in listed for folder in path.parents}
    pending = _children(root)
    for path in pending:
        if (plain := Path(os.path.normpath(path))) in listed:
            continue
        if plain not in holders and is_take(path):
            yield path
        elif path.is_dir():
            pending += _children(path)


def _takes_in(folder: Path, strays: list[Path]) -> Iterator[Path]:
    """The takes under `folder`, at any depth. Other files are added to `strays`."""
    for child in _children(folder):
        if is_take(child):
            yield child
        elif child.is_dir():
            yield from _takes_in(child, strays)
        else:
            strays.append(child)


def _children(folder: Path) -> list[Path]:
    return sorted((child for child in folder.iterdir() if not is_clutter(child)), key=natural)
