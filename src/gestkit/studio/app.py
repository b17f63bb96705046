"""The studio's addresses. Work runs on threads, so that one slow file never holds up the live view."""

import json
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import asdict
from pathlib import Path

from anyio import CapacityLimiter, open_file, to_thread
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from gestkit import live, simulator
from gestkit.errors import RecordingError
from gestkit.recording.shelf import ending_of
from gestkit.sources import SUFFIXES
from gestkit.studio import pictures
from gestkit.studio.channel import Channels
from gestkit.studio.guard import Guard
from gestkit.studio.library import GESTURES, Library
from gestkit.studio.messages import REFUSALS, Edit, Ref, explain
from gestkit.studio.trainer import Trainer

MAX_UPLOAD = 512 << 20
MAX_REQUEST = 8 << 20


def create_app(folder: Path, training: Mapping[str, object]) -> Starlette:
    library = Library(folder)
    trainer = Trainer(library, training)
    # Few at once, so that a screen of thumbnails leaves a core for the sensor.
    drawing, editing = CapacityLimiter(2), CapacityLimiter(1)

    def route(method: str, path: str, work: Callable[[bytes], object], limiter: CapacityLimiter | None = None) -> Route:
        """`work` is given the request's JSON, which for GET is the query's `q`."""

        async def endpoint(request: Request) -> Response:
            given = request.query_params.get("q", "").encode() if method == "GET" else await request.body()
            answer = await to_thread.run_sync(work, given, limiter=limiter)
            return answer if isinstance(answer, Response) else _json(answer)

        return Route(f"/api/{path}", endpoint, methods=[method], max_body_size=MAX_REQUEST)

    def thumbnail(given: bytes) -> Response:
        take = Ref.model_validate_json(given)
        # The page puts the file's time in the address, so a changed file has a new one.
        headers = {"Cache-Control": "private, max-age=86400"}
        return Response(pictures.thumbnail(library.open(take), *take.span), headers=headers, media_type="image/jpeg")

    def playback(given: bytes) -> object:
        take = Ref.model_validate_json(given)
        return pictures.playback(library.open(take), *take.span)

    def relabel(given: bytes) -> None:
        edit = Edit.model_validate_json(given)
        library.relabel(edit.takes, edit.label or "")

    def download(_: bytes) -> Response:
        return FileResponse(trainer.load().path, filename=f"{library.root.name}.gest")

    async def upload(request: Request) -> Response:
        name, label, person = (request.query_params.get(key, "") for key in ("name", "label", "person"))
        if Path(name).suffix.lower() not in SUFFIXES:
            raise RecordingError(name, "is not a recording that gestkit reads", f"Give one of {', '.join(SUFFIXES)}")
        with library.shelf.draft(ending_of(Path(Path(name).name))) as draft:
            async with await open_file(draft, "wb") as file:
                async for part in request.stream():
                    await file.write(part)
            await to_thread.run_sync(library.add, draft, name, label, person, limiter=editing)
        return _json(None)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        trainer.cancel()

    constants = {"max_upload": MAX_UPLOAD, "simulated": simulator.GESTURES}
    routes = [
        route("GET", "library", lambda _: library.describe() | constants, editing),
        route("GET", "devices", lambda _: [asdict(device) for device in live.devices() if device.spec]),
        route("GET", "thumbnail", thumbnail, drawing),
        route("GET", "playback", playback),
        route("POST", "gestures", lambda given: library.name_gestures(GESTURES.validate_json(given)), editing),
        route("POST", "relabel", relabel, editing),
        route("POST", "delete", lambda given: library.delete(Edit.model_validate_json(given).takes), editing),
        route("POST", "undo", lambda _: library.undo(), editing),
        Route("/api/upload", upload, methods=["POST"], max_body_size=MAX_UPLOAD),
        route("GET", "training", lambda _: trainer.progress()),
        route("POST", "train", lambda _: trainer.start(), editing),
        route("POST", "cancel", lambda _: trainer.cancel()),
        route("GET", "model", lambda _: trainer.results()),
        route("GET", "download", download),
        WebSocketRoute("/live", Channels(library, trainer.load).serve),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    handlers = dict.fromkeys([*REFUSALS, ClientDisconnect], lambda _, error: _json({"error": explain(error)}, 400))
    return Starlette(routes=routes, middleware=[Middleware(Guard)], exception_handlers=handlers, lifespan=lifespan)


def _json(value: object, status: int = 200) -> Response:
    """In ASCII, which can also carry a file's name that is not UTF-8."""
    return Response(json.dumps(value), status, media_type="application/json")
