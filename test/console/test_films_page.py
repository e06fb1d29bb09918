"""The Films page and the Mark button, in Chromium and over plain HTTP on loopback."""

import asyncio
import shutil
import time
from contextlib import closing
from types import SimpleNamespace

import aiohttp
import av
import numpy as np
import pytest
from console_support import look, see, tablet, tap
from test_game_night import opened, served  # noqa: F401

from tioc_ros import progress
from tioc_ros.console import films as films_module
from tioc_ros.console.server import Refusal, serving
from tioc_ros.files.atomic import atomic_path
from tioc_ros.video.file import VideoFile
from tioc_ros.video.saving import LiveFile
from tioc_ros.video.timeline import PAUSE, PLAY, Event, timeline_path
from tioc_ros.video.writing import FilmWriter

GAME, OLD = "2027-01-09_18-30-00.mp4", "2026-12-05_10-00-00.mp4"
HOME, AWAY = "<img src=x onerror=alert(1)>", '../"Åsa" & co'


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A minute with a pause from 10 s to 50 s and a mark, and a film of version 1, which has no timeline."""
    file = LiveFile(tmp_path_factory.mktemp("films") / GAME)
    with closing(FilmWriter([file], 2, sound=False, live=True)) as writer:
        file.timeline = writer.timeline
        writer.note(Event.HOME, HOME)
        writer.note(Event.AWAY, AWAY)
        writer.note(Event.MARK, in_s=56)
        for index in range(120):
            writer.note(Event.ACTIVITY, PAUSE if 20 <= index < 100 else PLAY)
            writer.add_picture(av.VideoFrame.from_ndarray(np.full((54, 64), 60 + index, np.uint8), "yuv420p"))
    shutil.copy(file.path, file.path.with_name(OLD))
    return file.path.parent


@pytest.fixture
def console(opened, recorded):  # noqa: F811
    console = opened()
    console.folder = shutil.copytree(recorded, console.venue.folder / "films")
    return console


def test_only_the_folder_s_films_are_served_behind_the_secret_and_in_ranges(console, tmp_path):
    shutil.copy(console.folder / GAME, tmp_path / "outside.mp4")
    (console.folder / "link.mp4").symlink_to(tmp_path / "outside.mp4")
    timeline_path(console.folder / OLD).symlink_to(timeline_path(console.folder / GAME))
    (console.folder / "broken.mp4").write_text("no film")
    elsewhere = [
        "link.mp4",
        "..%2F..%2Foutside.mp4",
        f"{tmp_path}/outside.mp4".replace("/", "%2F"),
        "..%2Fconsole.json",
    ]

    async def ask():
        async with serving(console.content, "127.0.0.1", 0, "s3cret") as (link, _):
            jar = aiohttp.CookieJar(unsafe=True)
            async with aiohttp.ClientSession(link.partition("?")[0], cookie_jar=jar) as client:
                assert [(await client.get(path)).status for path in ("/films/", f"/films/{GAME}")] == [403, 403]
                await client.get("/?secret=s3cret")
                for name in [*elsewhere, "..%2Fconsole.json", f"{GAME}.timeline", "a%00.mp4", "a" * 300 + ".mp4"]:
                    assert (await client.get(f"/films/{name}")).status == 404, name
                part = await client.get(f"/films/{OLD}", headers={"Range": "bytes=100-199"})
                assert (part.status, await part.read()) == (206, (console.folder / OLD).read_bytes()[100:200])
                return await (await client.get("/films/")).json()

    listed = {film["name"]: film["teams"] for film in asyncio.run(ask())}
    assert listed == {GAME: f"{HOME} – {AWAY}", OLD: "", "broken.mp4": ""}
    for name in ("link.mp4", "../../outside.mp4", str(tmp_path / "outside.mp4")):
        with pytest.raises(Refusal, match="no longer there"):
            console.delete_film(name)


def test_a_recording_is_not_deleted_and_has_the_disk_to_itself(console, monkeypatch):
    with closing(LiveFile(console.folder / "now.mp4")), pytest.raises(Refusal, match="still being recorded"):
        console.delete_film("now.mp4")

    def endless(*_):
        while True:
            time.sleep(0.01)
            progress.report("Cutting")

    monkeypatch.setattr(films_module, "cut_film", endless)
    console.cut_film(GAME, False)
    console.record(True)
    console.state()
    console.content._jobs._thread.join(60)
    assert not console.state()["job"]
    with pytest.raises(Refusal, match="Stop the recording"):
        console.cut_film(GAME, False)
    console.record(False)
    console.state()
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1e6))
    with pytest.raises(Refusal, match="too full"):
        console.cut_film(GAME, False)


def test_what_a_power_cut_left_hidden_is_cleared_at_the_start(console):
    before = sorted(console.folder.iterdir())
    killed = atomic_path(console.folder / "cut.mp4")
    shutil.copy(console.folder / GAME, killed.__enter__())
    shutil.copy(console.folder / GAME, console.folder / f".deleted-1-{GAME}")
    console.content.start()
    assert sorted(console.folder.iterdir()) == before


def test_a_deleted_film_s_room_is_freed_once_it_cannot_be_undone(console, monkeypatch):
    monkeypatch.setattr(films_module, "_PURGED_AFTER_S", 0)
    console.delete_film(GAME)
    deadline_s = time.monotonic() + 60
    while [path.name for path in console.folder.iterdir()] != [OLD]:
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
    with pytest.raises(Refusal, match="no longer be brought back"):
        console.take_back(console.state()["undo"]["offer"])


def test_a_coach_marks_watches_cuts_downloads_and_deletes(browser, console, monkeypatch):
    def choose(text):
        page.locator("#film-list button").filter(has_text=text).last.tap()

    # Two and a half hours at 4000 kbit/s.
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4.55e9))
    with served(console.content) as link, tablet(browser, link) as page:
        tap(page, "Game")
        see(page, "room for at least 2.5 h")
        assert page.is_disabled("#mark")
        tap(page, "● Record")
        tap(page, "★ Mark the last 15 s")
        see(page, "1 so far")
        look(page, "marking")
        page.tap("#film-file")
        tap(page, "Films")
        choose("2026-12-05 10:00")
        page.wait_for_function("() => player.duration > 59")
        assert page.is_hidden("#cut-play")
        choose(f"{HOME} – {AWAY} · 2027-01-09 18:30")
        tap(page, "Play 2 · 0:45")
        page.wait_for_function("() => player.currentTime === 45 && player.readyState > 1")
        tap(page, "Make a film of the play only")
        see(page, "· play only")
        assert 28 <= VideoFile(console.folder / GAME.replace(".", "-play.")).duration_s <= 32
        look(page, "films")
        with page.expect_download() as download:
            page.tap("#download")
        assert download.value.suggested_filename == "2027-01-09 18-30 _img src_x onerror_alert_1_ – _Åsa_ _ co.mp4"
        whole = download.value.path().read_bytes()
        assert whole == (console.folder / GAME).read_bytes()
        tap(page, "Delete")
        page.wait_for_selector("#opened", state="hidden")
        assert not (console.folder / GAME).exists()
        tap(page, "Undo")
        see(page, "Play 2 · 0:45")
        assert (console.folder / GAME).read_bytes() == whole
