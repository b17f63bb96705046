"""Front ends: causal, streaming steps from a signal to feature frames."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from pydantic import Field

from gestkit.errors import DatasetError, ModelError
from gestkit.frontends.base import FrontEnd, extract, mismatch
from gestkit.frontends.camera import ORIGINS, CameraFrontEnd
from gestkit.frontends.hand import HandFrontEnd
from gestkit.frontends.landmarks import LandmarksFrontEnd
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.frontends.spectrogram import SpectrogramFrontEnd
from gestkit.frontends.video import VideoFrontEnd
from gestkit.progress import log
from gestkit.types import Features, Pixels, Radar, Signal, Source, Spectrogram, Video

__all__ = ["MODALITIES", "AnyFrontEnd", "FrontEnd", "extract_routed", "fit", "has_video", "pixels_for", "route"]

AnyFrontEnd = Annotated[
    RadarFrontEnd | SpectrogramFrontEnd | CameraFrontEnd | HandFrontEnd | LandmarksFrontEnd, Field(discriminator="kind")
]
MODALITIES: dict[str, tuple[str, ...]] = {"radar": ("radar",), **ORIGINS, "landmarks": ("color", "ir")}
"""The streams that each modality can be made from, the best first."""


def fit(
    takes: Sequence[Sequence[Source]], modalities: Sequence[str] = (), *, compact: bool = False
) -> dict[str, AnyFrontEnd]:
    """A front end for each of `modalities`, from some takes' sources. By default, one for each usual stream.

    For the `compact` networks, video is followed by the hand, and also gives landmarks by default if it can.
    """
    sources = [source for take in takes for source in take]
    # Grey that is not named for a stream is depth if depth is wanted, and otherwise plain brightness.
    gray = "depth" if {"depth", "normals"} & set(modalities) else "ir"
    streams = Counter(_stream(source.signal, gray) for source in sources)
    if is_default := not modalities:
        modalities = [name for name, count in streams.items() if 2 * count > len(takes)] or [
            streams.most_common()[0][0]
        ]
        if any(isinstance(source.signal, Video) and source.signal.pixels == "gray" for source in sources):
            log.info("Taking 8-bit grey video as infrared. If it is depth, give --modality depth")

    fitted: dict[str, AnyFrontEnd] = {}
    for modality in modalities:
        if modality not in MODALITIES:
            raise DatasetError(modality, "there is no such modality", f"Choose from {', '.join(MODALITIES)}")
        if not (origins := [stream for stream in MODALITIES[modality] if stream in streams]):
            cause = f"is {sources[0].signal}, and {modality} needs {' or '.join(MODALITIES[modality])}"
            raise DatasetError(sources[0].name, cause, "Choose another modality, or name each file for its stream")
        origin = max(origins, key=streams.__getitem__)
        if modality != "landmarks":
            fitted[modality] = _fit(
                modality, origin, [s for s in sources if _stream(s.signal, gray) == origin], compact
            )
    # Last, since the first front end cuts long recordings and must never be blind.
    if "landmarks" in modalities or (is_default and any(map(_may_show_hands, fitted.values()))):
        from gestkit.frontends.hands.models import hand_models

        try:
            fitted["landmarks"] = LandmarksFrontEnd().with_models(hand_models())
        except ModelError as error:
            log.warning(f"Going on without landmarks. {error}")
    return fitted or fit(takes, ["color" if "color" in streams else "ir"], compact=compact)


def pixels_for(frontends: Iterable[FrontEnd]) -> Pixels | None:
    """What video is, for these front ends, if neither its frames nor its name say."""
    cameras = [frontend for frontend in frontends if isinstance(frontend, CameraFrontEnd)]
    if {camera.origin for camera in cameras if camera.measured} == {"ir"}:  # Else 16 bits are taken for depth.
        return "ir"
    # In a dim room a colour camera's frames can be grey.
    return "color" if {camera.origin for camera in cameras if not camera.measured} == {"color"} else None


def route(sources: Sequence[Source], frontends: Mapping[str, FrontEnd]) -> dict[str, int]:
    """For each front end that accepts one of a take's `sources`, which one. At least one must."""
    routes = {}
    for name, frontend in frontends.items():
        if accepted := [index for index, source in enumerate(sources) if frontend.accepts(source.signal)]:
            # Landmarks take infrared too, but colour is better, whichever comes first.
            routes[name] = min(accepted, key=lambda index: _stream(sources[index].signal, "ir") != "color")
    if not routes:
        raise mismatch(sources[0], frontends.values())
    return routes


def extract_routed(
    sources: Sequence[Source], frontends: Mapping[str, FrontEnd], routes: Mapping[str, int]
) -> dict[str, Features]:
    """The features of each front end in `routes`, in their order. Each source is read once for all that take it."""
    features: dict[str, Features] = {}
    for index in dict.fromkeys(routes.values()):
        names = [name for name in routes if routes[name] == index]
        features.update(zip(names, extract(sources[index], [frontends[name] for name in names]), strict=True))
    return {name: features[name] for name in routes}


def has_video(frontends: Mapping[str, FrontEnd]) -> bool:
    """Whether threads would speed up reading for `frontends`. Radar's many small steps hold the GIL."""
    return any(isinstance(frontend, VideoFrontEnd) for frontend in frontends.values())


def _may_show_hands(frontend: FrontEnd) -> bool:
    """To Google's models. Grey on a blank backdrop is silhouettes or depth."""
    return isinstance(frontend, HandFrontEnd) and (
        frontend.origin == "color" or (frontend.origin == "ir" and not frontend.measured and not frontend.backdrop)
    )


def _stream(signal: Signal, gray: str) -> str:
    if isinstance(signal, Video):
        return gray if signal.pixels == "gray" else signal.pixels
    return "radar"


def _fit(modality: str, origin: str, sources: Sequence[Source], compact: bool) -> AnyFrontEnd:
    """The front end for the most common kind of signal in `sources`. Reading the others will name them."""
    kind = Counter(str(source.signal) for source in sources).most_common(1)[0][0]
    alike = [source for source in sources if str(source.signal) == kind]
    signal = Counter(source.signal for source in alike).most_common(1)[0][0]
    if isinstance(signal, Radar):
        return RadarFrontEnd.fit(alike, signal)
    if isinstance(signal, Spectrogram):
        return SpectrogramFrontEnd.fit(alike, signal)
    return (HandFrontEnd if compact else CameraFrontEnd).fit(modality, origin, alike, signal)  # type: ignore[arg-type]
