"""Takes through the front ends. Each recording is read once, and long ones are cut."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gestkit.datasets.cutting import cut, pieces, with_holds
from gestkit.errors import DatasetError
from gestkit.frontends import FrontEnd, extract_routed, has_video, route
from gestkit.frontends.base import Push, Span, extract
from gestkit.frontends.video import VideoFrontEnd
from gestkit.parallel import in_threads
from gestkit.progress import log, some, track
from gestkit.sources import open_source
from gestkit.types import IDLE, Chunk, Clip, Features, Fingerprint, Source, Take

IDLE_SECONDS = 2.0
"""A long idle recording is cut into pieces of this length."""


@dataclass(frozen=True)
class Example:
    """A take as it is trained on or scored. A `pause` is idle time between the takes of a long recording."""

    take: Take
    features: Mapping[str, Features]
    fingerprints: tuple[Fingerprint, ...]
    pause: bool = False
    clip: int = 0
    """Which of the take's clips gave the first of the features."""

    @property
    def leader(self) -> tuple[Clip, Features]:
        """The first features, and their clip."""
        return self.take.clips[self.clip], next(iter(self.features.values()))

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """Where it starts and ends in its recording, if that is not at the recording's own ends."""
        clip = self.take.clips[self.clip]
        return None if clip.whole else clip.start, None if clip.end == np.inf else clip.end

    @property
    def label(self) -> str:
        return self.take.label


def read(
    takes: Sequence[Take],
    frontends: Mapping[str, FrontEnd],
    *,
    partial: bool = False,
    through: Callable[[Clip, Source], Push] | None = None,
) -> Iterator[Example]:
    """The examples of every take, with features for each of `frontends` that it has a recording for.

    With `partial`, a take that has only other named streams is left out, where it would otherwise be refused.
    With `through`, there are only the first front end's features, made by what it gives for each whole recording.
    """

    def extracted(clips: Sequence[Clip]) -> tuple[dict[str, Features], dict[str, int], dict[int, str]] | None:
        """Each front end's features, which clip it read, and those clips' digests. None if they are left out."""
        sources, hashes = zip(*(_hashing(open_source(clip.path, clip.hints)) for clip in clips), strict=True)
        is_usable = any(frontend.accepts(source.signal) for source in sources for frontend in frontends.values())
        if partial and not is_usable and all(clip.hints.pixels for clip in clips):
            return None
        clip_of = route(sources, frontends)
        if through:
            name, index = next(iter(clip_of.items()))
            (first,) = extract(sources[index], [frontends[name]], [through(clips[index], sources[index])])
            clip_of, features = {name: index}, {name: first}
        else:
            features = extract_routed(sources, frontends, clip_of)
        return features, clip_of, {index: hashes[index].hexdigest()[:16] for index in clip_of.values()}

    lacking = []
    sharing = defaultdict(list)
    for take in takes:
        sharing[tuple(Clip(clip.path, hints=clip.hints) for clip in take.clips)].append(take)
    readings = in_threads(extracted, sharing, None if has_video(frontends) and not through else 1)
    for group, reading in zip(track(list(sharing.values()), "Reading takes"), readings, strict=True):
        if reading is None:
            lacking += [take.path for take in group]
            continue
        features, clip_of, digests = reading
        leader = next(iter(features))
        for whole in group:
            for take, pause in _cut(whole, whole.clips[clip_of[leader]], features[leader], frontends[leader]):
                spans = {}
                for name, clip in ((name, take.clips[index]) for name, index in clip_of.items()):
                    spans[name] = features[name].between(clip.start, clip.end)
                    frontends[name].check_length(str(clip), len(spans[name]))
                prints = (Fingerprint(digest, take.clips[i].start, take.clips[i].end) for i, digest in digests.items())
                yield Example(take, spans, tuple(prints), pause, clip_of[leader])
    if len(lacking) == len(takes):
        raise DatasetError(lacking[0], f"no take has a recording for {' or '.join(frontends)}", "Add those recordings")
    if lacking:
        log.warning(f"Left out, as they have no recording for {' or '.join(frontends)}: {some(lacking)}")


def fingerprints(takes: Sequence[Take]) -> Iterator[Fingerprint]:
    """The fingerprints of `takes`, with no front end."""
    digests = {}
    for clip in track([clip for take in takes for clip in take.clips], "Looking for duplicates"):
        if clip.path not in digests:
            source, digest = _hashing(open_source(clip.path, clip.hints))
            for _ in source.chunks():
                pass
            digests[clip.path] = digest.hexdigest()[:16]
        yield Fingerprint(digests[clip.path], clip.start, clip.end)


def _hashing(source: Source) -> tuple[Source, "hashlib._Hash"]:
    """`source`, and a hash that takes in its content as it is read, so that a copy saved afresh still matches."""
    digest = hashlib.sha256()

    def chunks() -> Iterator[Chunk]:
        for chunk in source.chunks():
            digest.update(np.ascontiguousarray(chunk.data).data)
            yield chunk

    return replace(source, chunks=chunks), digest


def _cut(take: Take, clip: Clip, recording: Features, frontend: FrontEnd) -> list[tuple[Take, bool]]:
    """The takes and pauses in `take`. One whose start or end is given stays as it is, unless it is idle."""

    def part(span: Span, label: str) -> Take:
        clips = tuple(replace(clip, start=span[0], end=span[1]) for clip in take.clips)
        return replace(take, label=label, clips=clips)

    if 1.5 * recording.times[-1] + 1 < clip.end < np.inf:
        cause = f"lies past the end of the recording, which lasts {recording.times[-1]:.1f} s"
        raise DatasetError(clip, cause, "Give start and end in seconds")
    recording = recording.between(clip.start, clip.end)
    if len(recording) < 2 or recording.times[-1] - recording.times[0] <= frontend.longest_take:
        return [(take, False)]
    if take.label == IDLE:
        return [(part(span, IDLE), False) for span in pieces(recording, IDLE_SECONDS)]
    if not clip.whole:
        return [(take, False)]
    found = cut(recording)
    if isinstance(frontend, VideoFrontEnd):
        found = with_holds(found, recording, frontend)
    takes, pauses = (
        [s for s in spans if len(recording.between(*s)) >= frontend.shortest] for spans in (found.takes, found.pauses)
    )
    if not takes:
        log.warning(f"{take.path} is long but has no clear pauses, so it counts as one take")
        return [(take, False)]
    odd = len(found.odd) + len(found.takes) - len(takes)
    log.info(f"{take.path}: cut into {len(takes)} takes" + f", leaving out {odd} motions unlike the rest" * bool(odd))
    return [(part(span, take.label), False) for span in takes] + [(part(span, IDLE), True) for span in pauses]
