"""The viewer's pages inside the app, each made when it is first asked for."""

import html
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from stepline._support.progress import showing_progress
from stepline.errors import SteplineError

# Each holds its evidence or its models in memory, and what can be undone.
_MAX_OPEN = 12
_PROBLEM_PAGE = """<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>stepline</title><link rel="icon" href="../../static/logo.svg">
<link rel="stylesheet" href="../../static/theme.css">
<link rel="stylesheet" href="../../static/controls.css">
<link rel="stylesheet" href="../../static/home.css">
<main><section class="card problem"><h1>This cannot be opened</h1><p>{}</p>
<a class="button primary" href="../../">All results</a></section></main></html>"""

_Subject = TypeVar("_Subject", bound=Hashable)


class InnerPages(Generic[_Subject]):
    """To be mounted at a path that ends in `{id}`.

    `find` gives what an id stands for, and `routes_of` makes the routes for that.
    """

    def __init__(
        self, find: Callable[[str], _Subject], routes_of: Callable[[_Subject], Sequence[BaseRoute]]
    ) -> None:
        self._find, self._routes_of = find, routes_of
        self._open: OrderedDict[_Subject, Router] = OrderedDict()
        self._lock = threading.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The inner routes pass all of a path's parameters on to their functions.
        name = scope["path_params"].pop("id")
        app: ASGIApp
        try:
            app = await run_in_threadpool(self._router, name)
        except (SteplineError, OSError) as error:
            is_page = scope["path"].endswith(f"/{name}/")
            app = problem_page(error) if is_page else PlainTextResponse(_printable(error), 404)
        await app(scope, receive, send)

    def _router(self, name: str) -> Router:
        subject = self._find(name)
        with self._lock, showing_progress(False):
            if subject not in self._open:
                self._open[subject] = Router(self._routes_of(subject))
            self._open.move_to_end(subject)
            if len(self._open) > _MAX_OPEN:
                self._open.popitem(last=False)
            return self._open[subject]


def problem_page(error: Exception) -> Response:
    """In place of an inner page, with the way back."""
    return HTMLResponse(_PROBLEM_PAGE.format(html.escape(_printable(error))), 400)


def _printable(error: Exception) -> str:
    return str(error).encode(errors="replace").decode()
