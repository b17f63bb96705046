"""POST the event as JSON. http.client follows no redirect and uses no proxy, so it goes to that server alone."""

import re
import string
from contextlib import closing
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import SplitResult, quote

from pydantic import Field, PositiveFloat

from gestkit.actions.base import Action, Mistake, address, secret
from gestkit.actions.text import as_json, fill, placeholders
from gestkit.types import Event

CONNECTIONS = {"http": HTTPConnection, "https": HTTPSConnection}

_in_url = partial(quote, safe="")
_in_header = partial(quote, safe=" " + string.punctuation.replace("%", ""))


class Webhook(Action):
    webhook: str = Field(repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    secret_env: str | None = None
    """The environment variable that fills {secret}."""
    timeout: PositiveFloat = 5.0

    _url: SplitResult
    _secret: str = ""

    def prepare(self) -> None:
        self._url = address(self.webhook, CONNECTIONS, "secret_env")
        used = placeholders([self.webhook, *self.headers.values()], extra=["secret"])
        if ("secret" in used) != (self.secret_env is not None):
            raise Mistake("has only one of secret_env and {secret}", "Use both, or neither")
        if self.secret_env is not None:
            self._secret = secret("secret_env", self.secret_env).strip()
            _check_plain("its secret", self._secret)
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w-]+", name, re.ASCII):
                raise Mistake("one of its headers has an invalid name", "Use only letters, digits and hyphens")
            _check_plain(f"its header {name}", value)

    def send(self, event: Event) -> None:
        url = self._url
        target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        target = quote(fill(target, event, _in_url, {"secret": quote(self._secret)}), safe=string.punctuation)
        headers = {"Content-Type": "application/json"} | {
            name.title(): fill(value, event, _in_header, {"secret": self._secret})
            for name, value in self.headers.items()
        }
        with closing(CONNECTIONS[url.scheme](url.netloc, timeout=self.timeout)) as connection:
            try:
                connection.request("POST", target, as_json(event).encode(), headers)
                status = connection.getresponse().status
            except HTTPException:  # Its text can quote the request, secret included.
                raise ConnectionError(f"{url.netloc} gave no HTTP answer") from None
        if status >= 300:
            note = ", a redirect, which is not followed" * (status < 400)
            raise ConnectionError(f"{url.netloc} answered {status}{note}")


def _check_plain(what: str, text: str) -> None:
    if not (text.isascii() and text.isprintable()):
        raise Mistake(f"{what} holds a line break or a character outside ASCII", "Remove or percent-encode it")
