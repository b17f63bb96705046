"""SigMF: a .sigmf-meta with its .sigmf-data, a collection of those, or an archive of either."""

import tarfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path, PurePosixPath

import numpy as np

from gestkit.errors import GestkitError, RecordingError
from gestkit.sources import limits
from gestkit.sources.faults import AGAIN, parsing
from gestkit.sources.radar.sigmf_meta import Collection, Meta
from gestkit.sources.samples import BLOCK, checked_rate
from gestkit.sources.tables import Table, table_source
from gestkit.types import Hints, Source

META, DATA, COLLECTION, ARCHIVE = ".sigmf-meta", ".sigmf-data", ".sigmf-collection", ".sigmf"


@dataclass(frozen=True)
class _Stretch:
    """The bytes of a file, or of a member of an archive."""

    path: Path
    start: int
    size: int

    def text(self) -> str:
        limits.check(self.path, self.size, limits.MAX_TEXT, "bytes of metadata", "Split the recording")
        return np.fromfile(self.path, np.uint8, self.size, offset=self.start).tobytes().decode("utf_8_sig", "replace")


@dataclass(frozen=True)
class _Recording:
    meta: Meta
    data: _Stretch

    @property
    def rows(self) -> int:
        return max(self.data.size - self.meta.extra_bytes, 0) // self.meta.row.itemsize

    def blocks(self, rate: float) -> Iterator[np.ndarray | float]:
        skipped, meta = self.data.start, self.meta
        starts = [min(meta.position(capture.sample_start), self.rows) for capture in meta.captures]
        for capture, (start, end) in zip(meta.captures, pairwise([0, *starts[1:], self.rows]), strict=True):
            skipped += capture.header_bytes
            if start < end and start and meta.lost(start) > meta.lost(start - 1):
                yield (start + meta.lost(start)) / rate
            for row in range(start, end, BLOCK):
                yield np.fromfile(
                    self.data.path, meta.row, min(BLOCK, end - row), offset=skipped + row * meta.row.itemsize
                )


def read(path: Path, hints: Hints) -> Source:
    first, *others = recordings = _recordings(path)
    if len({(one.rows, one.meta.rate, tuple(one.meta.captures) if others else ()) for one in recordings}) > 1:
        raise RecordingError(path, "has recordings of different rates or lengths", f"Give one {META} at a time")
    rate = first.meta.rate or hints.rate or hints.radar_rate or 1.0

    def blocks() -> Iterator[np.ndarray | float]:
        for parts in zip(*(recording.blocks(rate) for recording in recordings), strict=True):
            yield np.hstack(parts) if others and isinstance(parts[0], np.ndarray) else parts[0]

    return table_source(str(path), Table(blocks, first.meta.rate, first.rows), hints)


def annotations(path: Path, hints: Hints) -> list[tuple[float, float, str]]:
    recording = _recordings(path)[0]
    meta, found = recording.meta, set()
    for note in meta.annotations:
        if note.label and note.label.strip():
            rate = checked_rate(str(path), meta.rate or hints.rate or hints.radar_rate)
            start = meta.position(note.sample_start)
            later = (meta.position(capture.sample_start) for capture in meta.captures)
            end = (
                start + note.sample_count
                if note.sample_count
                else min([n for n in later if n > start] or [recording.rows])
            )
            found.add(((start + meta.lost(start)) / rate, (end + meta.lost(end - 1)) / rate, note.label.strip()))
    return sorted(found)


def is_recording(path: Path) -> bool:
    """Not the data beside its metadata, nor one stream of a collection."""
    if path.suffix.lower() == DATA:
        return not _beside(path, META).exists()
    return path.suffix.lower() != META or path.stem not in _collected(path.parent, path.parent.stat().st_mtime_ns)


@lru_cache(8)
def _collected(folder: Path, version: int) -> set[str]:
    names = set()
    for path in folder.glob(f"*{COLLECTION}"):
        with suppress(GestkitError, OSError):
            names |= set(_streams(path, _whole(path)))
    return names


def _beside(path: Path, suffix: str) -> Path:
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def _whole(path: Path) -> _Stretch:
    if not path.is_file():
        raise RecordingError(path, "does not exist", f"Keep each {META} and its {DATA} together")
    return _Stretch(path, 0, path.stat().st_size)


def _streams(path: Path, collection: _Stretch) -> list[str]:
    with parsing(path, "a SigMF collection"):
        return Collection.model_validate_json(collection.text()).names


def _recordings(path: Path) -> list[_Recording]:
    if path.suffix.lower() == ARCHIVE:
        return _archived(path)
    is_collection = path.suffix.lower() == COLLECTION
    metas = [path.with_name(name + META) for name in _streams(path, _whole(path))] if is_collection else [path]
    recordings = []
    for file in (_beside(meta, META) for meta in metas):
        meta, data = _meta(file, _whole(file)), _beside(file, DATA)
        if meta.dataset:
            # A stranger's metadata must not be able to name some other file.
            if Path(meta.dataset).name != meta.dataset or Path(meta.dataset).stem != file.stem:
                cause = f"keeps its samples in {meta.dataset!r}, which is not a file of the same name beside it"
                raise RecordingError(file, cause, f"Copy them to {data.name}, and remove core:dataset")
            data = file.with_name(meta.dataset)
        recordings.append(_checked(file, meta, _whole(data)))
    return recordings


def _archived(path: Path) -> list[_Recording]:
    """Read where they lie: nothing is unpacked, and links are not followed."""
    with parsing(path, "a SigMF archive", tarfile.TarError, ValueError), tarfile.open(path, "r:") as archive:
        members = {
            name: _Stretch(path, member.offset_data, member.size)
            for member in archive
            if member.isfile() and not (name := PurePosixPath(member.name).name).startswith("._")
        }
    collections = [stretch for name, stretch in members.items() if name.endswith(COLLECTION)]
    stems = [name.removesuffix(META) for name in members if name.endswith(META)]
    if len(collections) == 1:
        stems = _streams(path, collections[0])
    elif len(stems) != 1:
        raise RecordingError(path, f"holds {len(stems)} recordings", f"Unpack it with tar, and give one {META}")
    if missing := [stem + suffix for stem in stems for suffix in (META, DATA) if stem + suffix not in members]:
        raise RecordingError(path, f"lacks {missing[0]}", AGAIN)
    return [_checked(path, _meta(path, members[stem + META]), members[stem + DATA]) for stem in stems]


def _meta(path: Path, stretch: _Stretch) -> Meta:
    with parsing(path, "SigMF metadata", remedy="Correct it, or save it again"):
        return Meta.model_validate_json(stretch.text())


def _checked(path: Path, meta: Meta, data: _Stretch) -> _Recording:
    if (data.size - meta.extra_bytes) % meta.row.itemsize:
        cause = (
            f"is truncated or mislabelled: its samples take {meta.row.itemsize} bytes each, and the last is not whole"
        )
        raise RecordingError(path, cause, "Check core:datatype and core:num_channels, or copy it again")
    return _Recording(meta, data)
