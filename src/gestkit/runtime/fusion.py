"""Trained models joined into one."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from gestkit.card import Card
from gestkit.errors import ModelError
from gestkit.progress import some
from gestkit.runtime import archive
from gestkit.runtime.model import Model
from gestkit.types import IDLE


def fuse(models: Sequence[Model | str | Path], out: str | Path) -> Model:
    """Write a model with every branch of `models`, which must know the same gestures. Only one of them needs idle."""
    paths, out = [model.path if isinstance(model, Model) else Path(model) for model in models], Path(out)
    if len(paths) < 2:
        raise ModelError("fuse", "it needs at least two models", "Name another")
    archive.check_target(out)
    contents = [archive.read(path) for path in paths]
    branches, parts = {}, {}
    for path, content in zip(paths, contents, strict=True):
        if different := sorted({*content.card.labels, IDLE} ^ {*contents[0].card.labels, IDLE}):
            cause = f"does not know the same gestures as {paths[0]}: only one of them has {some(different)}"
            raise ModelError(path, cause, "Train both on the same labels")
        for name, branch in content.card.branches.items():
            names = (name if number == 1 else f"{name}-{number}" for number in count(1))
            free = next(candidate for candidate in names if candidate not in branches)
            branches[free], parts[free] = branch, content.parts[name]
    labels = sorted({label for content in contents for label in content.card.labels})
    takes = (
        mark
        for path, content in zip(paths, contents, strict=True)
        for mark in archive.fingerprints(path, content.takes)
    )
    archive.write(out, Card(labels=labels, branches=branches), parts, takes)
    return Model(out)
