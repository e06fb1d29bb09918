"""The server's guards and limits, on loopback."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
import pytest

from tioc_ros.console import server
from tioc_ros.console.access import announce, is_loopback
from tioc_ros.errors import InputError

SECRET = "s3cret"


class Notes(server.Content):
    def __init__(self):
        super().__init__()
        self.text, self.pushes, self.ticks, self.bulk = "", [], 0, 0
        self.add(self.write)

    def write(self, text: str):
        self.text = text

    def nudge(self, right: float, up: float, closer: float):
        self.pushes.append(right)

    def state(self, watched):
        self.ticks += 1
        return {"text": self.text, "bulk": str(self.ticks % 10) * self.bulk}


@asynccontextmanager
async def served(secret=""):
    async with server.serving(notes := Notes(), "127.0.0.1", 0, secret) as (link, _):
        jar = aiohttp.CookieJar(unsafe=True)
        async with aiohttp.ClientSession(link.partition("?")[0], cookie_jar=jar) as client:
            yield notes, client


async def until(condition):
    for _ in range(6000):
        if condition():
            return
        await asyncio.sleep(0.01)
    pytest.fail("waited in vain")


async def news_of(socket, name, value=None):
    while name not in (news := await socket.receive_json(timeout=60)) or value not in (None, news[name]):
        pass
    return news[name]


def in_a_loop(test):
    return lambda: asyncio.run(test())


@in_a_loop
async def test_other_hosts_and_origins_are_refused():
    async with served() as (_, client):
        page = await client.get("/")
        assert page.status == 200 and "default-src 'self'" in page.headers["Content-Security-Policy"]
        assert f"connect-src 'self' ws://127.0.0.1:{page.url.port};" in page.headers["Content-Security-Policy"]
        for host in ("example.invalid", "localhost.example.invalid:80", "127.0.0.1:80@example.invalid"):
            assert (await client.get("/", headers={"Host": host})).status == 403
        for origin in ("http://example.invalid", "null", "http://127.0.0.1:1"):
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await client.ws_connect("/socket", origin=origin)
        for path in ("/..%2fserver.py", "/%2e%2e/server.py", "/pictures/..%2fserver.py"):
            assert (await client.get(path)).status == 404


@in_a_loop
async def test_with_a_secret_nothing_is_served_without_it():
    async with served(SECRET) as (_, client):
        for path in ("/", "/main.js", "/qr.svg", "/socket", "/pictures/wide", "/?secret=", "/?secret=s3creté"):
            assert (await client.get(path)).status == 403
        page = await client.get(f"/?secret={SECRET}")
        assert page.status == 200 and SECRET not in str(page.url)
        assert "<svg" in await (await client.get("/qr.svg")).text()
        assert await news_of(await client.ws_connect("/socket"), "has_secret")


def test_only_loopback_goes_without_a_secret_and_the_journal_never_gets_it(monkeypatch, capsys):
    assert [is_loopback(one) for one in ("localhost", "127.0.0.1", "::1", "0.0.0.0", "::")] == [1, 1, 1, 0, 0]
    with pytest.raises(InputError, match="IP address"):
        is_loopback("")
    monkeypatch.setenv("JOURNAL_STREAM", "1:2")
    monkeypatch.setattr("os.isatty", lambda _: False)
    announce(f"http://127.0.0.1:1/?secret={SECRET}")
    assert capsys.readouterr().out == "Open http://127.0.0.1:1/\n"


@in_a_loop
async def test_a_nudge_ends_with_its_connection_or_in_silence():
    assert server.NUDGE_SILENCE_S < 0.3
    async with served() as (notes, client):
        socket = await client.ws_connect("/socket")
        await socket.send_json({"do": "nudge", "right": 7, "up": 0, "closer": 0})
        await until(lambda: notes.pushes == [1, 0])
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(server, "NUDGE_SILENCE_S", 1000)
            await socket.send_json({"do": "nudge", "right": -0.5, "up": 0, "closer": 0})
            await socket.close()
            await until(lambda: notes.pushes == [1, 0, -0.5, 0])


@in_a_loop
async def test_bad_messages_get_a_reason_and_a_flood_is_cut_off():
    async with served() as (notes, client):
        socket = await client.ws_connect("/socket")
        nudge = '{"do": "nudge", "up": 0, "closer": 0, "right": %s}'
        texts = ["", "[]", "[" * 4000, '{"do": []}', '{"do": "state"}', '{"do": "write"}', '{"do": "write", "text": 1}']
        texts += ['{"do": "write", "text": "a\\nb"}', '{"do": "write", "text": "\\ud800"}']
        for text in [*texts, *(nudge % value for value in ("NaN", "1e999", "true", '"1"', "9" * 5000))]:
            await socket.send_str(text)
            assert await news_of(socket, "error")
        assert (notes.text, notes.pushes) == ("", [])
        await socket.send_str(" " * (server.MAX_MESSAGE_BYTES + 1))
        flood = await client.ws_connect("/socket")
        for _ in range(2 * server.MAX_MESSAGES_PER_S):
            await flood.send_str(nudge % 1)
        for closed in (socket, flood):
            async for _ in closed:
                pass
        assert len(notes.pushes) <= server.MAX_MESSAGES_PER_S and notes.pushes[-1] == 0


@in_a_loop
async def test_two_tablets_see_one_state_and_one_that_reads_nothing_delays_neither():
    async with served() as (notes, client):
        _stalled, first, second = [await client.ws_connect("/socket") for _ in range(3)]
        notes.bulk = 2_000_000
        for _ in range(12):
            for socket in (first, second):
                await news_of(socket, "bulk")
        notes.bulk = 0
        await first.send_json({"do": "write", "text": "hello"})
        assert await news_of(second, "text", "hello")
