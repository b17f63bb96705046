"""Features on disk, so that training's memory does not grow with the data set."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from gestkit.datasets.examples import Example
from gestkit.types import Features

Place = tuple[int, list[tuple[np.dtype, tuple[int, ...]]]]
"""An offset in the file, and the type and shape of each array that follows it."""


class Stored(Mapping[str, Features]):
    """An example's features, read from the file whenever they are asked for."""

    __slots__ = "_path", "places"

    def __init__(self, path: Path, places: dict[str, Place]) -> None:
        self._path, self.places = path, places

    def __getitem__(self, name: str) -> Features:
        offset, layout = self.places[name]
        arrays = [np.empty(shape, dtype) for dtype, shape in layout]
        with self._path.open("rb") as file:
            file.seek(offset)
            for array in arrays:
                file.readinto(array.data)
        return Features(*arrays)

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


def store(examples: Iterator[Example], path: Path) -> list[Example]:
    """The same examples, with their features moved to the file `path`."""
    stored = []
    with path.open("wb") as file:
        for example in examples:
            places = {}
            for name, features in example.features.items():
                arrays = features.times, features.frames, features.motion
                places[name] = file.tell(), [(array.dtype, array.shape) for array in arrays]
                file.writelines(np.ascontiguousarray(array).data for array in arrays)
            stored.append(replace(example, features=Stored(path, places)))
    return stored
