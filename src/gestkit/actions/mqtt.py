"""Publish the event to an MQTT broker.

Each event has a connection of its own. Gestures are rare, and so nothing is left to be sent late after an outage.
"""

import time
from collections.abc import Callable
from urllib.parse import SplitResult, quote

from pydantic import PositiveFloat

from gestkit.actions.base import Action, Mistake, address, require, secret
from gestkit.actions.text import as_json, fill, placeholders
from gestkit.types import Event

PORTS = {"mqtt": 1883, "mqtts": 8883}


class Mqtt(Action):
    mqtt: str
    topic: str
    message: str | None = None
    """What to send in place of the event's JSON."""
    retain: bool = False
    username: str | None = None
    password_env: str | None = None
    timeout: PositiveFloat = 5.0

    _broker: SplitResult
    _password: str | None = None

    def prepare(self) -> None:
        require("paho", "mqtt")
        self._broker = address(self.mqtt, PORTS, "username and password_env")
        if self._broker.path.strip("/"):
            raise Mistake("its address has a path", "Move that to topic")
        if not self.topic or not self.topic.isprintable() or set(self.topic) & set("+#"):
            raise Mistake(f"its topic is {self.topic!r}", "Write one without + or #, such as gestures/{label}")
        placeholders([self.topic, self.message or ""])
        if self.password_env is not None:
            if self.username is None:
                raise Mistake("has password_env but no username", "Add the username")
            self._password = secret("password_env", self.password_env)

    def send(self, event: Event) -> None:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

        broker, deadline = self._broker, time.monotonic() + self.timeout
        client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        client.connect_timeout = self.timeout
        client.username_pw_set(self.username, self._password)
        if broker.scheme == "mqtts":
            client.tls_set()

        def wait_until(done: Callable[[], bool]) -> None:
            while not done():
                if time.monotonic() > deadline:
                    raise TimeoutError(f"{broker.netloc} did not answer in {self.timeout:g} s")
                if status := client.loop(0.1):
                    refused = status == MQTTErrorCode.MQTT_ERR_CONN_REFUSED
                    raise ConnectionError(f"{broker.netloc} {'refused the login' if refused else 'hung up'}")

        try:
            client.connect(str(broker.hostname), broker.port or PORTS[broker.scheme])
            wait_until(client.is_connected)
            message = as_json(event) if self.message is None else fill(self.message, event)
            sent = client.publish(fill(self.topic, event, _in_topic), message, qos=1, retain=self.retain)
            wait_until(sent.is_published)
        finally:
            client.disconnect()


def _in_topic(text: str) -> str:
    """Percent-encode what would start a level, act as a wildcard or be refused by the broker."""
    return "".join(quote(char, safe="") if char in "/+#$%" or not char.isprintable() else char for char in text)
