"""The server of the viewers and the app: loopback only, and closed to all without its token."""

import json
import secrets
import socket
from collections.abc import Callable, Sequence
from typing import Any

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stepline._support.progress import showing_progress
from stepline.errors import InputError, SteplineError
from stepline.static import STATIC_FOLDER

HOST = "127.0.0.1"
CONTENT_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"

_MAX_BODY_BYTES = 60_000_000
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_SAFETY_HEADERS = {
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


class StaleError(SteplineError):
    """A page asked for a change to something that has changed since it last looked."""


class Server:
    """Listens from the moment that it is made, and answers during `run`."""

    def __init__(self, page: str, routes: Sequence[BaseRoute], port: int = 0) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except (OSError, OverflowError) as error:
            raise InputError(
                "--port", f"{port} cannot be used; leave it out to get a free one"
            ) from error
        self.port, self.token = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        app = Starlette(
            routes=[Mount(f"/{self.token}", routes=[*page_routes(page), *routes])],
            middleware=[Middleware(_Guard, self.port, self.token)],
        )
        # A browser holds a video's connection open, which must not delay Ctrl-C.
        self._server = uvicorn.Server(
            uvicorn.Config(
                app, log_level="critical", ws="none", lifespan="off", timeout_graceful_shutdown=1
            )
        )

    @property
    def url(self) -> str:
        """Everything lies below the token, so a page's relative links carry it.

        A cookie would not do: a browser sends it to every port of this address.
        """
        return f"http://{HOST}:{self.port}/{self.token}/"

    def run(self) -> None:
        """Serve until Ctrl-C or `stop`."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        """Make `run` return. Call this from another thread."""
        self._server.should_exit = True


def page_routes(page: str) -> list[Route]:
    """For one of the static pages, and the scripts and styles that it loads."""
    return [get("/", lambda: FileResponse(STATIC_FOLDER / page)), get("/static/{name}", _static)]


def get(path: str, answer: Callable[..., Any]) -> Route:
    """`answer` takes the path's parameters, and returns a response or what JSON can hold."""

    async def endpoint(request: Request) -> Response:
        return await respond(lambda: answer(**request.path_params))

    return Route(path, endpoint)


def post(path: str, answer: Callable[..., Any]) -> Route:
    """Like `get`, but `answer` takes the JSON body as its first argument."""

    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > _MAX_BODY_BYTES:
                return _refusal(413, "This is too large.")
        return await respond(lambda: answer(json.loads(body), **request.path_params))

    return Route(path, endpoint, methods=["POST"])


def jpeg(picture: bytes | None) -> Response:
    """A response with a JPEG file, or a 404 if there is none."""
    if not picture:
        raise HTTPException(404)
    return Response(picture, media_type="image/jpeg")


async def respond(work: Callable[[], Any]) -> Response:
    """Do the `work` in a thread. An error that is meant for the user becomes a refusal."""
    try:
        with showing_progress(False):
            result = await run_in_threadpool(work)
    except StaleError as error:
        return _refusal(409, str(error))
    except ValidationError as error:
        return _refusal(400, error.errors()[0]["msg"].removeprefix("Value error, "))
    except (InputError, json.JSONDecodeError, UnicodeError) as error:
        return _refusal(400, str(error))
    except (SteplineError, OSError) as error:
        return _refusal(500, str(error))
    if isinstance(result, Response):
        return result
    # ASCII, since a file's name need not be valid Unicode.
    return Response(json.dumps(result), media_type="application/json")


def _static(name: str) -> Response:
    for file in STATIC_FOLDER.iterdir():
        if file.name == name and file.suffix in _MEDIA_TYPES:
            return FileResponse(file, media_type=_MEDIA_TYPES[file.suffix])
    raise HTTPException(404)


def _refusal(status: int, message: str) -> Response:
    return PlainTextResponse(message.encode(errors="replace"), status)


class _Guard:
    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{HOST}:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("content-security-policy", CONTENT_POLICY)
                headers.update(_SAFETY_HEADERS)
            await send(message)

        cause = self._objection(scope)
        await (_refusal(403, cause) if cause else self._app)(scope, receive, send_safely)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        # DNS rebinding can point another site's name here, but the Host header shows it.
        if (host := headers.get("host")) not in self._hosts:
            return "This server answers only at its own address."
        token, _, inner_path = scope["path"].removeprefix("/").partition("/")
        if not secrets.compare_digest(token.encode(errors="replace"), self._token):
            return "Open the address that stepline printed. It is a new one at every start."
        is_foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if headers.get("origin", f"http://{host}") != f"http://{host}" or (
            is_foreign and inner_path
        ):
            return "This server answers only its own pages."
        return None
