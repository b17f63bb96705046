"""The text that names a device: scheme:address?option=value&option=value."""

import re
from dataclasses import dataclass, field
from typing import Self, TypeVar
from urllib.parse import parse_qsl

from pydantic import ValidationError

from gestkit.live.link import DeviceError
from gestkit.types import Settings

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Spec:
    """Show it with `str`, which leaves out whatever may be a credential."""

    scheme: str
    rest: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None for a plain path. One letter before a colon is a Windows drive."""
        match = re.fullmatch(r"([a-z][a-z0-9+]+):(.*)", "stdin:" if text == "-" else text, re.IGNORECASE | re.DOTALL)
        return cls(match[1].lower(), match[2]) if match else None

    def __str__(self) -> str:
        if "//" not in self.rest and "@" not in self.rest:
            return f"{self.scheme}:{self.address}"
        # Cameras take passwords before the host, in the path and in the query, and a password may hold any character.
        user, _, after = self.rest.partition("//")[2].rpartition("@")
        host = "" if re.search("[?=]", user) else re.split("[/?#&;]", after)[0]
        return f"{self.scheme}://{host or '...'}"

    @property
    def address(self) -> str:
        return self.rest.partition("?")[0]

    def endpoint(self, default_host: str = "") -> tuple[str, int]:
        """The address as a host and a port."""
        match = re.fullmatch(r"(?://)?(?:\[([\w:.%]+)\]:|((?:[\w-]{1,63}\.?)*+):)?([0-9]{1,5})", self.address)
        if not match or not (host := match[1] or match[2] or default_host) or not 0 < int(match[3]) < 1 << 16:
            raise DeviceError(self, "has no host and port", f"Write it as {self.scheme}:127.0.0.1:5005")
        return host, int(match[3])

    def options(self, kind: type[S], **defaults: object) -> S:
        pairs = parse_qsl(self.rest.partition("?")[2], keep_blank_values=True)
        if len(dict(pairs)) < len(pairs):
            raise DeviceError(self, "gives an option twice", "Remove one")
        try:
            return kind.model_validate(defaults | dict(pairs))
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0]
            if name not in kind.model_fields:
                raise DeviceError(self, f"has no option {name}", f"Use {', '.join(kind.model_fields)}") from None
            raise DeviceError(self, f"its {name} is {problem['input']!r}", problem["msg"]) from None

    def check_no_address(self) -> None:
        if self.address:
            raise DeviceError(self, "takes only options", f"Write it as {self.scheme}: or {self.scheme}:?name=value")
