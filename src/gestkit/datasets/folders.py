"""A data set's takes, from its manifest, a public layout, its recordings' own labels, or its folders."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from gestkit.datasets import layouts, manifest
from gestkit.errors import DatasetError, GestkitError
from gestkit.progress import log, some
from gestkit.sources import SUFFIXES, annotations, clips_of, is_clutter, is_take, natural
from gestkit.types import Clip, Hints, Take

OnError = Callable[[GestkitError], None]


def refuse(error: GestkitError) -> None:
    raise error


def find(root: Path, hints: Hints, on_error: OnError = refuse) -> list[Take]:
    """A manifest says which takes there are. Without one, each folder is a label, or a split that holds labels."""
    if root.is_file():
        return _annotated(root, hints, refuse) or _listed(root, hints)
    children = _children(root)
    if listing := _manifest(children):
        takes = _listed(listing, hints)
        if unlisted := list(_unlisted(root, takes)):
            log.warning(f"Left out, as {listing} does not list them: {some(unlisted)}")
        return takes
    if public := layouts.find(root):
        return public

    takes, strays = [], list[Path]()
    for child in children:
        if child.is_dir():
            found = _in_folder(child, hints, on_error, strays)
        elif is_take(child):
            found = _annotated(child, hints, on_error)
        elif not manifest.is_manifest(child):
            continue
        else:
            log.warning(f"{child} is not used. To use it, call it manifest.csv or give its own path")
            continue
        takes += found
        strays += [] if found else [child]
    if strays and takes:
        log.warning(f"Left out, as they are not recordings in a label's folder: {some(strays)}")
    return takes


def _in_folder(folder: Path, hints: Hints, on_error: OnError, strays: list[Path]) -> list[Take]:
    """A folder named for a split is a label if its recordings have no other."""
    if split := manifest.SPLITS.get(folder.name.casefold()):
        children = _children(folder)
        is_labelled = (child.is_dir() or _annotated(child, hints, lambda error: None) for child in children)
        if _manifest(children) or any(is_labelled):
            return [replace(take, split=take.split or split) for take in find(folder, hints, on_error)]
    takes = []
    for path in _takes_in(folder, strays):
        takes += _annotated(path, hints, on_error) or [Take(path, folder.name, clips_of(path, hints))]
    return takes


def _manifest(children: list[Path]) -> Path | None:
    return next((child for child in children if child.name.casefold() == "manifest.csv"), None)


def _annotated(path: Path, hints: Hints, on_error: OnError) -> list[Take]:
    """A take for each stretch that the recording itself labels."""
    try:
        return [Take(path, label, (Clip(path, start, end, hints),)) for start, end, label in annotations(path, hints)]
    except GestkitError as error:
        on_error(error)
        return []


def _listed(listing: Path, hints: Hints) -> list[Take]:
    if listing.suffix.lower() not in manifest.SUFFIXES:
        remedy = "Give a folder with a subfolder for each label, a manifest saved as CSV, or SigMF with labels"
        raise DatasetError(listing, "is not a data set", remedy)
    takes, clips = [], dict[tuple[Path, float | None], tuple[Clip, ...]]()
    for row in manifest.read(listing):
        if (row.path, row.rate) not in clips:  # Once for each recording, as a folder may hold many frames.
            clips[row.path, row.rate] = clips_of(row.path, replace(hints, rate=row.rate or hints.rate))
        spans = tuple(replace(clip, start=row.start, end=row.end) for clip in clips[row.path, row.rate])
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
    """The takes under `folder`, at any depth. Other files are added to `strays`, but for a recording's other parts."""
    children = _children(folder)
    recordings = {child for child in children if is_take(child)}
    stems = {path.stem for path in recordings}
    filmed = {path.stem for path in recordings if _reader(path) == "video"}
    recorded = {path.stem for path in recordings if _reader(path) != "image"}
    for child in children:
        is_table = child.stem in filmed and _reader(child).startswith(("radar.", "hdf5"))
        if is_table or (child.stem in recorded and _reader(child) == "image"):  # 01.mp4's joints, or 01.wav's plot.
            strays.append(child)
        elif child in recordings:
            yield child
        elif child.is_dir():
            yield from _takes_in(child, strays)
        elif child.stem not in stems:
            strays.append(child)


def _reader(path: Path) -> str:
    return SUFFIXES.get(path.suffix.lower(), "")


def _children(folder: Path) -> list[Path]:
    """In natural order, without clutter or links that lead back up."""
    children = sorted((child for child in folder.iterdir() if not is_clutter(child)), key=natural)
    here = folder.resolve()
    return [child for child in children if not (child.is_symlink() and here.is_relative_to(os.path.realpath(child)))]
