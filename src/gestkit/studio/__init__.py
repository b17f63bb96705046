"""The studio: a local page on which to record, train and try gestures."""

from importlib.util import find_spec

from gestkit.errors import GestkitError, install

if not all(map(find_spec, ["starlette", "uvicorn", "websockets"])):
    raise GestkitError("studio", "it needs packages that are not installed", install("studio"))

from gestkit.studio.server import serve

__all__ = ["serve"]
