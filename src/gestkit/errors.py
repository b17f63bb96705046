"""Errors that a user can act on."""


class GestkitError(Exception):
    """Bad input. The message names the subject (a file, usually), the cause and the remedy."""

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        super().__init__(subject, cause, remedy)
        self.subject, self.cause, self.remedy = str(subject), cause, remedy

    def __str__(self) -> str:
        return f"{self.subject}: {self.cause}. {self.remedy}."


class RecordingError(GestkitError):
    """A recording is unreadable, or is not what the model takes."""


class DatasetError(GestkitError):
    """A data set cannot be trained or evaluated on."""


class ModelError(GestkitError):
    """A model file cannot be read, built or written."""


def install(extra: str) -> str:
    """The remedy for a missing extra."""
    return f'Run pip install ".[{extra}]" in the gestkit folder'
