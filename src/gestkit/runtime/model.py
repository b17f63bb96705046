"""A trained model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast, get_args

import numpy as np

from gestkit.errors import ModelError, RecordingError
from gestkit.frontends import extract_routed, has_video, pixels_for, route
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.frontends.video import VideoFrontEnd
from gestkit.parallel import in_threads
from gestkit.runtime import archive, devices
from gestkit.runtime.recogniser import Recogniser, late_fusion
from gestkit.sources import clips_of, open_source
from gestkit.types import Event, Features, Hints, Pixels, Prediction, Seen, Source

if TYPE_CHECKING:
    from gestkit.runtime.stream import Stream

Recording = str | PathLike[str] | np.ndarray
Recordings = Recording | Mapping[str, Recording]
"""One take: a path, an array, or several of those by modality."""


class Model:
    """The model in the file `path`. Threads may share it, each with a stream of its own.

    `threads` fixes how many cores one call may use. `device` is cpu, cuda, or auto for CUDA where it is there and pays.
    With `mirror` it sees video flipped from left to right, so that a left hand can drive a model of right hands.
    """

    def __init__(
        self, path: str | PathLike[str], *, threads: int | None = None, mirror: bool = False, device: str = "auto"
    ) -> None:
        devices.check(device)
        self.path, self._threads = Path(path), threads
        content = archive.read(self.path, keep=lambda name: name != archive.WEIGHTS)
        self.card, self._takes = content.card, content.takes
        self.frontends = content.frontends
        if mirror:
            if not all(isinstance(frontend, VideoFrontEnd) for frontend in self.frontends.values()):
                raise ModelError(
                    path, "takes radar, which cannot be mirrored", "Leave out --mirror, or use gestkit adapt"
                )
            self.frontends = {name: f.changed({"mirror": not f.mirror}) for name, f in self.frontends.items()}  # type: ignore[union-attr]
        try:
            self.recognisers = {
                name: Recogniser(
                    self.frontends[name],
                    branch.classes,
                    branch.rejects,
                    content.parts[name],
                    threads,
                    branch.weight,
                    path,
                    device,
                )
                for name, branch in self.card.branches.items()
            }
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise archive.damaged(self.path, error) from error

    def __repr__(self) -> str:
        return f"Model({str(self.path)!r}, labels={self.labels})"

    @property
    def labels(self) -> list[str]:
        return list(self.card.labels)

    @property
    def trained_on(self) -> Seen:
        return Seen(archive.fingerprints(self.path, self._takes))

    def predict(self, take: Recordings, *, rate: float | None = None, channels: str | None = None) -> Prediction:
        """The most likely label for one take: a path, an array, or several of those by modality.

        `rate` is for recordings that do not state theirs. Radar samples are otherwise taken to be at the training rate.
        `channels` says what a radar's columns are, such as `Q,I`.
        """
        features = self.features(take, rate=rate, channels=channels)
        fused = late_fusion(self.votes(features, self.labels).values())
        scores = dict(zip(self.labels, fused.tolist(), strict=True))
        label = max(scores, key=scores.__getitem__)
        return Prediction(label, scores[label], scores, [name for name in self.frontends if name not in features])

    def predict_many(
        self, takes: Iterable[Recordings], *, rate: float | None = None, channels: str | None = None
    ) -> Iterator[Prediction]:
        """What `predict` gives for each of `takes`, in order. Several videos are worked on at once."""
        if isinstance(takes, str | PathLike | Mapping):
            raise RecordingError("predict_many", "was given one take", "Give a list of them, or use predict")
        threads = self._threads if has_video(self.frontends) else 1
        return in_threads(lambda take: self.predict(take, rate=rate, channels=channels), takes, threads)

    def features(
        self, take: Recordings, *, rate: float | None = None, channels: str | None = None
    ) -> dict[str, Features]:
        """What the front end of each branch that has a recording in `take` makes of it."""
        sources = self._open(take, self.hints(rate, channels))
        return extract_routed(sources, self.frontends, route(sources, self.frontends))

    def stream(
        self,
        *,
        rate: float | None = None,
        channels: str | None = None,
        threshold: float | None = None,
        repeat: Mapping[str, float] | None = None,
    ) -> "Stream":
        """A recogniser for a caller's own device loop: `push` it arrays, and it returns events.

        `threshold` replaces the model's own. `repeat` gives poses that fire again, every so many seconds, while held.
        """
        from gestkit.runtime.stream import Stream

        return Stream(self.path, self.card, self.recognisers, self.hints(rate, channels), threshold, repeat or {})

    def watch(
        self,
        source: str | PathLike[str],
        *,
        rate: float | None = None,
        channels: str | None = None,
        threshold: float | None = None,
        repeat: Mapping[str, float] | None = None,
    ) -> Iterator[Event]:
        """The events in a recording or from a device, such as `camera:0`, as they happen."""
        from gestkit.live import open_stream

        stream = self.stream(rate=rate, threshold=threshold, repeat=repeat)
        radars = [front.signal for front in self.frontends.values() if isinstance(front, RadarFrontEnd)]
        spec = source if isinstance(source, str) else Path(source)
        return stream.watch(open_stream(spec, self.hints(rate, channels), next(iter(radars), None)))

    def votes(self, features: Mapping[str, Features], labels: Sequence[str]) -> dict[str, np.ndarray]:
        """Each branch's probabilities for `labels`, times its say."""
        answers = {name: self.recognisers[name].vote(take, labels) for name, take in features.items()}
        if not np.isfinite(list(answers.values())).all():
            raise ModelError(self.path, "gives scores that are not numbers", "Train it again")
        return answers

    def hints(self, rate: float | None = None, channels: str | None = None) -> Hints:
        """What to assume about recordings for this model."""
        rates = (frontend.sample_rate for frontend in self.frontends.values() if isinstance(frontend, RadarFrontEnd))
        pixels = pixels_for(self.frontends.values())
        return Hints(rate=rate, channels=channels, radar_rate=next(rates, None), pixels=pixels)

    def _open(self, take: Recordings, hints: Hints) -> list[Source]:
        sources = []
        for name, recording in take.items() if isinstance(take, Mapping) else [(None, take)]:
            named = replace(hints, pixels=cast(Pixels, name)) if name in get_args(Pixels) else hints
            if isinstance(recording, str | PathLike):
                sources += [open_source(clip.path, clip.hints) for clip in clips_of(Path(recording), named)]
            else:
                sources.append(open_source(np.asarray(recording), named))
        return sources


def load(path: str | PathLike[str], *, threads: int | None = None, mirror: bool = False, device: str = "auto") -> Model:
    """Open a model file."""
    return Model(path, threads=threads, mirror=mirror, device=device)
