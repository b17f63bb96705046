"""The studio: a local page on which to record, train and try gestures."""

from importlib.util import find_spec

from gestkit.errors import GestkitError

if not all(map(find_spec, ["starlette", "uvicorn", "websockets"])):
    remedy = 'In a clone of gestkit, run: pip install ".[studio]"'
    raise GestkitError("studio", "it needs packages that are not installed", remedy)

from gestkit.studio.server import serve

__all__ = ["serve"]
