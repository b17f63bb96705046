"""The studio's server, on the loopback address only."""

import socket
import threading
import webbrowser
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import uvicorn

from gestkit.errors import GestkitError
from gestkit.studio.app import create_app
from gestkit.studio.sensors import MAX_FRAME_BYTES
from gestkit.terminal import console


def serve(
    folder: str | Path, *, port: int = 8765, browser: bool = False, training: Mapping[str, object] | None = None
) -> None:
    """Serve the data set `folder` until interrupted. `training` has JSON values for `gestkit.train`'s options."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise GestkitError(f"port {port}", "is in use, or is not allowed", "Choose another with --port") from error
    with listener, suppress(KeyboardInterrupt):
        config = uvicorn.Config(
            create_app(Path(folder), training or {}),
            log_level="warning",
            proxy_headers=False,
            timeout_graceful_shutdown=3,
            ws="websockets-sansio",
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
        )
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(address, flush=True)
        console.print(f"The studio is open at that address, and keeps its takes in {folder}. Ctrl-C closes it.")
        if browser:  # On a thread, as the call waits for some browsers to end.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])
