"""Radar samples among the named arrays of a MAT or HDF5 file."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gestkit.errors import RecordingError
from gestkit.progress import some
from gestkit.sources import limits
from gestkit.sources.channels import columns_of, component, tokens
from gestkit.sources.samples import BLOCK
from gestkit.sources.tables import TIME, Table, table_source
from gestkit.types import Hints, Source

if TYPE_CHECKING:
    import h5py

RATE = re.compile(r"(fs|sr|samp(le|ling)?_?(rate|freq|frequency))_?(hz|radar)?")
ANY_RATE = re.compile(r"rate_?(hz|radar)?")
INTERVAL = re.compile(r"dt|ts|tinterval|sample_?(interval|period)")
MIN_SAMPLES = 16


@dataclass(frozen=True)
class Variable:
    shape: tuple[int, ...]
    blocks: Callable[[], Iterator[np.ndarray]]
    """Reads it as (rows, columns), BLOCK rows at a time. The rows are along its longest axis."""

    @property
    def rows(self) -> int:
        return max(self.shape, default=1)

    @property
    def is_table(self) -> bool:
        columns = math.prod(self.shape) // max(self.rows, 1)
        return sum(length > 1 for length in self.shape) <= 2 and 0 < columns <= limits.MAX_COLUMNS


def source(path: Path, variables: Mapping[str, Variable], hints: Hints) -> Source:
    chosen, channels = _choose(path, variables, hints.channels)
    rows = variables[chosen[0]].rows
    chosen += [
        name for name in variables if _leaf(name) in TIME and name not in chosen and _is_column(variables[name], rows)
    ][:1]
    if any(variables[name].rows != rows for name in chosen):
        raise RecordingError(path, f"has {' and '.join(chosen)} of different lengths", "Pick others with --channels")

    def blocks() -> Iterator[np.ndarray]:
        for parts in zip(*(variables[name].blocks() for name in chosen), strict=True):
            yield np.hstack([columns_of(part) for part in parts])

    names = [_leaf(name) for name in chosen for _ in columns_of(next(variables[name].blocks())).T]
    if channels is None and hints.channels:
        names = [name if name in TIME else "" for name in names]
    table = Table(blocks, _rate(variables), rows, names)
    return table_source(str(path), table, Hints(hints.rate, hints.radar_rate, channels=channels))


def _choose(path: Path, variables: Mapping[str, Variable], channels: str | None) -> tuple[list[str], str | None]:
    """The variables that hold the samples, and what is left of `channels` to say about their columns."""
    tables = [name for name, variable in variables.items() if variable.is_table and variable.rows >= MIN_SAMPLES]
    if channels:
        known = {key: name for name in tables for key in (_leaf(name), name.casefold())}
        picked, _, rest = channels.partition(":")
        if all(word in known for word in tokens(picked)):
            return [known[word] for word in tokens(picked)], rest or None
    found = [name for name in tables if _leaf(name) not in TIME]
    named = [name for name in found if component(_leaf(name))]
    if len(found) == 1 or len(named) > 1:
        return named if len(named) > 1 else found, channels
    listing = some([f"{name} {variables[name].shape}" for name in found or variables], 8)
    if found:
        remedy = f"Name the samples, or I and then Q, as in --channels {found[0]}"
        raise RecordingError(path, f"has several arrays that could be the samples: {listing}", remedy)
    cause = "has no array shaped (samples, channels)" + f", only {listing}" * bool(listing)
    raise RecordingError(path, cause, "Save the samples as a vector, or with a column for each channel")


def _leaf(name: str) -> str:
    return re.split(r"[./]", name)[-1].casefold()


def _is_column(variable: Variable, rows: int) -> bool:
    return variable.rows == rows == math.prod(variable.shape)


def _rate(variables: Mapping[str, Variable]) -> float | None:
    for pattern, power in (RATE, 1), (INTERVAL, -1), (ANY_RATE, 1):
        for name, variable in variables.items():
            is_named = pattern.fullmatch(_leaf(name)) and _is_column(variable, 1)
            if is_named and (value := float(next(variable.blocks())[0, 0].real)) > 1e-12:
                return float(f"{value**power:.6g}") if power < 0 else value
    return None


def numbers(values: np.ndarray) -> np.ndarray:
    """As they are, or complex if they are pairs of fields: MATLAB's and Acconeer's `real` and `imag`."""
    if not values.dtype.names:
        return values
    result = np.empty(values.shape, np.complex64)
    with np.errstate(over="ignore", invalid="ignore"):
        result.real, result.imag = values["real"], values["imag"]
    return result


def in_hdf5(path: Path, file: "h5py.File") -> dict[str, Variable]:
    from gestkit.sources.hdf5 import h5py, opened

    def variable(name: str, shape: tuple[int, ...]) -> Variable:
        def blocks() -> Iterator[np.ndarray]:
            axis = int(np.argmax(shape or 1))
            with opened(path) as again:
                for start in range(0, found.rows, BLOCK):
                    index = (*[slice(None)] * axis, slice(start, start + BLOCK))
                    block = np.moveaxis(numbers(np.atleast_1d(again[name][index if shape else ()])), axis, 0)
                    yield block.reshape(len(block), -1)

        return (found := Variable(shape, blocks))

    variables = {}

    def visit(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset) and item.shape is not None and not name.startswith("#"):
            is_other = item.attrs.get("MATLAB_class") in (b"char", b"logical") or "MATLAB_empty" in item.attrs
            if not is_other and (item.dtype.kind in "uifc" or item.dtype.names == ("real", "imag")):
                variables[name.replace("/", ".")] = variable(name, item.shape)

    file.visititems(visit)
    return variables
