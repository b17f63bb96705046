"""Something that is wrong with a recording or a data set that can still be read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    kind: str
    """One word for scripts."""
    cause: str
    remedy: str


class Spans:
    """A tally of stretches of time that stays small, however many there are."""

    def __init__(self) -> None:
        self.count, self._seconds, self._first = 0, 0.0, 0.0

    def add(self, start: float, end: float) -> None:
        self._first = self._first if self.count else start
        self.count, self._seconds = self.count + 1, self._seconds + end - start

    def __str__(self) -> str:
        where = f"in {self.count} places, the first at" if self.count > 1 else "at"
        return f"{self._seconds:.2f} s {where} {self._first:.2f} s"
