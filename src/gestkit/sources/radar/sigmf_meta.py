"""The parts of SigMF's metadata that gestkit uses."""

from bisect import bisect_right
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import AliasPath, BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from gestkit.sources import limits

Index = Annotated[int, Field(ge=0, lt=1 << 63)]
Name = Annotated[str, Field(pattern=r"^[^/\\:\x00]{1,200}$")]
"""Of a file in the same folder."""


class Core(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=lambda name: f"core:{name}")


class Capture(Core):
    sample_start: Index = 0
    global_index: Index | None = None
    """The sample's place in the original stream, which shows how many were lost."""
    header_bytes: Index = 0


class Annotation(Core):
    sample_start: Index
    sample_count: Index | None = None
    label: str | None = None


def _global(name: str) -> AliasPath:
    return AliasPath("global", f"core:{name}")


class Meta(BaseModel):
    datatype: str = Field(validation_alias=_global("datatype"), pattern=r"^[rc](f(32|64)|[iu](8|16|32))(_[lb]e)?$")
    rate: float | None = Field(None, validation_alias=_global("sample_rate"))
    channels: int = Field(1, validation_alias=_global("num_channels"), ge=1, le=limits.MAX_COLUMNS)
    offset: Index = Field(0, validation_alias=_global("offset"))
    trailing_bytes: Index = Field(0, validation_alias=_global("trailing_bytes"))
    dataset: str | None = Field(None, validation_alias=_global("dataset"), pattern=r"^[^\x00]*$")
    captures: list[Capture] = [Capture()]
    annotations: list[Annotation] = []

    @field_validator("captures")
    @classmethod
    def _in_order(cls, captures: list[Capture]) -> list[Capture]:
        return sorted(captures, key=lambda capture: capture.sample_start) or [Capture()]

    @cached_property
    def row(self) -> np.dtype:
        """One sample of every channel, as real columns."""
        bits, _, order = self.datatype[2:].partition("_")
        number = f"{'>' if order == 'be' else '<'}{self.datatype[1]}{int(bits) // 8}"
        return np.dtype((number, (self.channels * (1 + self.datatype.startswith("c")),)))

    @cached_property
    def extra_bytes(self) -> int:
        return self.trailing_bytes + sum(capture.header_bytes for capture in self.captures)

    def position(self, index: int) -> int:
        """Where a sample lies in the file. Indices should count from `offset`, but many writers count from 0."""
        return max(index - self.offset, 0) if self.captures[0].sample_start >= self.offset else index

    def lost(self, position: int) -> int:
        """How many samples were lost before this one."""
        starts, counts = self._losses
        return counts[bisect_right(starts, position)]

    @cached_property
    def _losses(self) -> tuple[list[int], list[int]]:
        known = [(one.sample_start, one.global_index) for one in self.captures if one.global_index is not None]
        counts = [max(index - start - known[0][1] + known[0][0], 0) for start, index in known]
        return [self.position(start) for start, _ in known], [0, *counts]


def _name(stream: object) -> object:
    """A stream is an object, or in older files a pair of its name and its hash."""
    return (
        stream.get("name") if isinstance(stream, dict) else stream[0] if isinstance(stream, list) and stream else stream
    )


class Collection(BaseModel):
    names: list[Annotated[Name, BeforeValidator(_name)]] = Field(
        validation_alias=AliasPath("collection", "core:streams"), min_length=1, max_length=2 * limits.MAX_ANTENNAS
    )
