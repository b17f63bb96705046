"""Public data sets as they are downloaded. A layout is one module, and one entry in `LAYOUTS`."""

from pathlib import Path

from gestkit.datasets.layouts import briareo, ipn, nvgesture, soli
from gestkit.types import Take

LAYOUTS = {"NVGesture": nvgesture.find, "Briareo": briareo.find, "IPN Hand": ipn.find, "Soli": soli.find}
"""Each gives every take that the set should have, whether or not its files are there, and none for another folder."""


def find(root: Path) -> list[Take] | None:
    """The takes of the public data set at `root`, or None if it is not one."""
    return next(filter(None, (layout(root) for layout in LAYOUTS.values())), None)
