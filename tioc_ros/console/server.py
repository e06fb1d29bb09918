"""Serves the page. One state goes out to every tablet over a WebSocket, and their taps come back on it."""

import asyncio
import inspect
import json
import logging
import math
import os
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from tioc_ros.console.access import guard, headers_for, link_to, qr_svg
from tioc_ros.errors import InputError
from tioc_ros.faults import Fault, fault_of
from tioc_ros.settings.passwords import masked

PAGE = Path(__file__).with_name("page")
TICK_S = 0.1
MAX_TABLETS = 16
MAX_MESSAGE_BYTES = 8192
MAX_MESSAGES_PER_S = 100
MAX_WAITING_ACTIONS = 32
MAX_TEXT = 500
# A finger on an arrow is reported every 70 ms.
NUDGE_SILENCE_S = 0.22

State = dict[str, Any]
Action = Callable[..., object]
_log = logging.getLogger(__name__)


class Content:
    """The state and the actions behind the page. A tap, {"do": name, **arguments}, calls the action of that name."""

    def __init__(self) -> None:
        self.actions: dict[str, Action] = {}
        """These run in turn on a thread of their own, and may take their time."""
        self.instant_actions: dict[str, Action] = {}
        """These run at once on the server's thread, and must not block."""
        self.pictures: dict[str, tuple[float, bytes]] = {}
        self.routes: dict[str, Handler] = {}
        """What else can be fetched, by its path."""

    def add(self, *actions: Action) -> None:
        self.actions |= {action.__name__: action for action in actions}

    def show(self, name: str, jpeg: bytes) -> None:
        """Offer a picture. A tablet fetches the newest once it has loaded the last, so a slow one skips some."""
        self.pictures = {**self.pictures, name: (time.time(), jpeg)}

    def state(self, watched: bool) -> State:
        """Called at each tick, whether or not any tablet is connected. No value may be changed in place afterwards."""
        raise NotImplementedError

    def start(self) -> None:
        """Runs as the first action, once the port is open."""

    def close(self) -> None:
        """End any work in hand."""

    def nudge(self, right: float, up: float, closer: float) -> None:
        """Take the push on the arrows, each from -1 to 1."""


class Refusal(InputError):
    """The console turns down a tap. The message is written for the volunteer."""


def explained(trouble: Exception | Fault) -> str:
    """Return what to tell a volunteer. A fault's cause may name paths and settings, so it goes to the log alone."""
    if isinstance(trouble, Refusal):
        return str(trouble)
    fault = trouble if isinstance(trouble, Fault) else fault_of(trouble)
    _log.error("%s", masked(str(fault)))
    return masked(fault.for_volunteer())


class _Tablets:
    def __init__(self, content: Content, shared: State) -> None:
        self._content, self._shared = content, shared
        self._state: State = {}
        self.changes: dict[web.WebSocketResponse, asyncio.Event] = {}
        self.worker = ThreadPoolExecutor(1)
        self._waiting: set[asyncio.Future[Any]] = set()
        self._nudger: tuple[web.WebSocketResponse, asyncio.TimerHandle] | None = None

    def refresh(self) -> None:
        state = self._content.state(bool(self.changes))
        versions = {name: version for name, (version, _) in self._content.pictures.items()}
        self._state = {**self._shared, **state, "pictures": versions}
        for changed in self.changes.values():
            changed.set()

    async def serve(self, request: web.Request) -> web.StreamResponse:
        if len(self.changes) >= MAX_TABLETS:
            raise web.HTTPServiceUnavailable(text=f"{MAX_TABLETS} tablets are connected already.")
        socket = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, heartbeat=10, compress=False, timeout=0.5)
        await socket.prepare(request)
        self.changes[socket] = asyncio.Event()
        sending = asyncio.ensure_future(self._send_changes(socket))
        arrivals_s = deque([-math.inf], maxlen=MAX_MESSAGES_PER_S)
        try:
            async for message in socket:
                arrivals_s.append(time.monotonic())
                if message.type is not WSMsgType.TEXT or arrivals_s[-1] - arrivals_s[0] < 1:
                    break
                self._take(socket, message.data)
        finally:
            self._release(socket)
            sending.cancel()
            del self.changes[socket]
        return socket

    async def _send_changes(self, socket: web.WebSocketResponse) -> None:
        """Only this task waits for a slow tablet, and it then sends the newest state, not a backlog."""
        changed, sent, sent_s = self.changes[socket], State(), 0.0
        with suppress(ConnectionError):
            while await changed.wait():
                changed.clear()
                news = {name: value for name, value in self._state.items() if name not in sent or sent[name] != value}
                # The page takes silence for a lost connection.
                if news or time.monotonic() - sent_s > 1:
                    sent, sent_s = self._state, time.monotonic()
                    await socket.send_json(news)

    def _take(self, socket: web.WebSocketResponse, text: str) -> None:
        try:
            name, arguments = _parsed(text)
            if name == "nudge":
                self._nudge(socket, _checked(self._content.nudge, arguments))
            elif action := self._content.instant_actions.get(name):
                action(**_checked(action, arguments))
                self.refresh()
            elif not (action := self._content.actions.get(name)):
                raise Refusal("That cannot be done here.")
            elif len(self._waiting) >= MAX_WAITING_ACTIONS:
                raise Refusal("Too many taps at once; wait a moment.")
            else:
                self._start(self._perform(socket, action, _checked(action, arguments)))
        except (InputError, OSError) as error:
            self._start(_complain(socket, error))

    def _start(self, work: Any) -> None:
        self._waiting.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._waiting.discard)

    async def _perform(self, socket: web.WebSocketResponse, action: Action, arguments: State) -> None:
        try:
            await asyncio.get_running_loop().run_in_executor(self.worker, lambda: action(**arguments))
        except Exception as error:
            await _complain(socket, error)
        self.refresh()

    def _nudge(self, socket: web.WebSocketResponse, push: State) -> None:
        self._content.nudge(**{axis: min(max(share, -1.0), 1.0) for axis, share in push.items()})
        if self._nudger:
            self._nudger[1].cancel()
            self._nudger = None
        if any(push.values()):
            self._nudger = socket, asyncio.get_running_loop().call_later(NUDGE_SILENCE_S, self._release, socket)

    def _release(self, socket: web.WebSocketResponse) -> None:
        if self._nudger and self._nudger[0] is socket:
            self._nudger[1].cancel()
            self._nudger = None
            self._content.nudge(0.0, 0.0, 0.0)


async def _complain(socket: web.WebSocketResponse, error: Exception) -> None:
    with suppress(ConnectionError):
        await socket.send_json({"error": explained(error)})


def _parsed(text: str) -> tuple[str, State]:
    with suppress(ValueError, RecursionError):
        message = json.loads(text, parse_int=float)
        if isinstance(message, dict) and isinstance(name := message.pop("do", None), str):
            return name, message
    raise Refusal("The message is not understood.")


def _checked(action: Action, arguments: State) -> State:
    """Check the arguments against the action's annotations: float, bool or str."""
    wanted = inspect.signature(action).parameters
    if arguments.keys() != wanted.keys():
        raise Refusal("The message is not understood; reload the page.")
    for name, value in arguments.items():
        if type(value) is not wanted[name].annotation or (isinstance(value, float) and not math.isfinite(value)):
            raise Refusal(f"Fill in a valid {name.replace('_', ' ')}.")
        if isinstance(value, str) and not (len(value) <= MAX_TEXT and value.isprintable()):
            raise Refusal(f"The {name.replace('_', ' ')} must be one line of at most {MAX_TEXT} characters.")
    return arguments


@asynccontextmanager
async def serving(content: Content, host: str, port: int, secret: str = "") -> AsyncIterator[tuple[str, Any]]:
    """Serve the content. Yield the address to open, and the task that ticks, which ends only if it fails."""
    tablets, files = _Tablets(content, {"has_secret": bool(secret)}), {path.name: path for path in PAGE.iterdir()}

    async def page(request: web.Request) -> web.StreamResponse:
        if path := files.get(request.match_info["name"] or "index.html"):
            return web.FileResponse(path)
        raise web.HTTPNotFound

    async def picture(request: web.Request) -> web.StreamResponse:
        if shown := content.pictures.get(request.match_info["name"]):
            return web.Response(body=shown[1], content_type="image/jpeg")
        raise web.HTTPNotFound

    async def qr_code(request: web.Request) -> web.StreamResponse:
        return web.Response(body=qr_svg(link_to(host, port, secret)), content_type="image/svg+xml")

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(headers_for(request.host))

    async def tick() -> None:
        while True:
            if starting.done():
                starting.result()
            tablets.refresh()
            await asyncio.sleep(TICK_S)

    app = web.Application(middlewares=[guard(secret)], client_max_size=MAX_MESSAGE_BYTES)
    routes = {"/socket": tablets.serve, "/pictures/{name}": picture, "/qr.svg": qr_code, "/{name:[^/]*}": page}
    app.add_routes([web.get(path, handler) for path, handler in (content.routes | routes).items()])
    app.on_response_prepare.append(add_headers)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        await runner.cleanup()
        raise InputError(f"cannot serve on {host}, port {port}: {os.strerror(error.errno or 0)}") from error
    port, starting = runner.addresses[0][1], tablets.worker.submit(content.start)
    ticking = asyncio.ensure_future(tick())
    try:
        yield link_to(host, port, secret), ticking
    finally:
        ticking.cancel()
        await asyncio.gather(*(socket.close() for socket in list(tablets.changes)), return_exceptions=True)
        await runner.cleanup()
        tablets.worker.shutdown(wait=False, cancel_futures=True)
