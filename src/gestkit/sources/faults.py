"""What readers say about files that are not as they should be."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from pydantic import ValidationError

from gestkit.errors import RecordingError
from gestkit.progress import log

AGAIN = "Copy or record it again"


@lru_cache(1024)
def warn(message: str) -> None:
    """Once only, since a recording is opened and read several times."""
    log.warning(message)


@contextmanager
def parsing(name: object, what: str, *errors: type[Exception], remedy: str = AGAIN) -> Iterator[None]:
    """Turn settings that do not validate, and a library's `errors`, into one error that says `name` is not `what`."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        reason = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise RecordingError(name, f"is not {what} ({reason})", remedy) from error
    except errors as error:
        raise RecordingError(name, f"is damaged or is not {what} ({error})", remedy) from error
