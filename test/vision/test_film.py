"""Films from end to end: sound, look-ahead, crashes, and a real streaming server."""

import shutil
import signal
import threading
import time
from contextlib import closing
from ctypes.util import find_library
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import numpy as np
import pytest
from film_support import (
    PATIENCE_S,
    RATE_HZ,
    MediaMtx,
    beep,
    clapped,
    claps_in,
    film_of,
    frames_of,
    play_picture,
    wait_for,
)
from vision_support import SIZE, gym

from tioc_ros import progress
from tioc_ros.cli.main import main
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.files.model import read_model
from tioc_ros.files.points import write_points
from tioc_ros.film.backlog import MAX_PICTURES, Backlog
from tioc_ros.settings.film import KEY_VARIABLE, Film
from tioc_ros.settings.resolved import Settings
from tioc_ros.video import streaming
from tioc_ros.video.decoding import Capture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.planes import film_frame
from tioc_ros.video.saving import CRASH_PROOF
from tioc_ros.video.sound import SOUND_HZ, Soundtrack
from tioc_ros.video.writing import FILM_SUFFIXES, INDEX_FIRST, FileOutput, FilmWriter
from tioc_ros.vision.feed import Feed
from tioc_ros.vision.wide_camera import WideFrame
from tioc_ros.workflows.pilots import PolicyPilot
from tioc_ros.workflows.render import live_film, render_live

KEY = "s3cret-k3y"


@pytest.fixture(scope="module")
def points(tmp_path_factory):
    path = tmp_path_factory.mktemp("film") / "points.csv"
    write_points(path, gym().points())
    return path


def render(video, points, out, *more):
    return list(map(str, ["render", "builtin", video, "--points", points, "--out", out, "--height", 180, *more]))


@pytest.mark.parametrize(("name", "sound_from_s", "start_s"), [("a.mp4", 0, 0), ("a.ts", 0.7, 100), ("a.mkv", 0.3, 0)])
def test_a_film_has_its_sound_in_sync_and_plays_while_it_downloads(points, tmp_path, name, sound_from_s, start_s):
    video, out = clapped(tmp_path / name, 3, [1, 2.5], sound_from_s, start_s), tmp_path / "film.mp4"
    assert main(render(video, points, out)) == 0
    flashes_s, beeps_s = claps_in(frames_of(out))
    assert flashes_s == pytest.approx([1, 2.5], abs=1e-3)
    assert beeps_s == pytest.approx([1, 2.5], abs=0.01)
    out.write_bytes(out.read_bytes()[: out.stat().st_size * 3 // 4])
    with av.open(out) as half:
        assert [stream.codec_context.name for stream in half.streams] == ["h264", "aac"]
        assert next(half.decode(video=0)).format.name == "yuv420p"


def test_looking_ahead_it_turns_sooner_and_only_the_chosen_axes_move():
    pictures = [(index / 10, play_picture(max(0, index - 20))) for index in range(45)]

    def poses_deg(given):
        reel = film_of(pictures, 10, {"film.height_px": 90, **given}, partial(PolicyPilot, read_model(Path("builtin"))))
        return np.array([pose_deg for _, pose_deg in reel])

    early, late = poses_deg({}), poses_deg({"control.axes": "pan", "film.look_ahead_s": 0, "film.fov_deg": 30})
    assert len(early) == len(late) == 45
    assert abs(late[20, 0]) < 0.3 < 5 < early[20, 0]
    assert late[-1, 0] > 10
    assert np.ptp(late[:, 1:], axis=0).max() < 1e-6 < 0.2 < np.ptp(early[:, 1:], axis=0).min()


@pytest.mark.parametrize("drift", [-1e-3, 1e-3])
def test_sound_on_a_drifting_clock_stays_in_step_with_no_gaps(drift):
    track, count, quietest = Soundtrack(0.5), 0, 1.0
    for index in range(2000):
        time_s = index * 0.1 * (1 + drift)
        frame = av.AudioFrame.from_ndarray(np.full((2, 4800), 0.5, np.float32), "fltp", "stereo")
        frame.sample_rate = SOUND_HZ
        assert count / SOUND_HZ == pytest.approx(time_s, abs=0.01)
        for piece in [*track.keep_up(time_s), *track.add(time_s, frame)]:
            count, quietest = count + piece.samples, min(quietest, piece.to_ndarray().min())
    assert quietest == 0.5


def test_players_are_found_while_the_encoder_is_stuck_and_after_the_detector_has_failed(tmp_path, monkeypatch):
    settings, stuck, found = Settings.of({"film.height_px": 90, "film.look_ahead_s": 0}), threading.Semaphore(0), []
    feed, freed = Feed("", replace(gym().points(), size=SIZE), settings), threading.Event()
    feed.on_detection.append(lambda frame, _: found.append(frame))
    monkeypatch.setattr(FilmWriter, "add_picture", lambda *_: (stuck.release(), freed.wait(PATIENCE_S)))

    def show(index):
        feed.put(Capture.of(start_s + index / 10, play_picture(index)))
        return start_s + index / 10

    with closing(live_film(read_model(Path("builtin")), feed, settings)) as film:
        film.start(tmp_path / "film.mp4", "")
        film.open()
        start_s, filming = time.monotonic(), threading.Thread(target=film.step)
        show(0), film.step(), show(1), filming.start()
        assert stuck.acquire(timeout=PATIENCE_S)
        with monkeypatch.context() as broken:
            broken.setattr(feed.camera.finder, "find", lambda *_: 1 / 0)
            show(2)
            wait_for(lambda: feed.faults and feed.faults[0].code is Code.DETECTOR_FAILED)
        for index in range(3, 8):
            wait_for(lambda shown_s=show(index): found and found[-1].time_s == shown_s)  # noqa: B008
        freed.set()
        filming.join()
    assert len(found[-1].people) > 5


@pytest.mark.parametrize(("rate_hz", "kept"), [(30, MAX_PICTURES), (2, 7)])
def test_a_backlog_is_bounded_and_keeps_the_sound(rate_hz, kept):
    backlog = Backlog()
    for index in range(100):
        backlog.put(WideFrame(Capture(index / rate_hz), *[None] * 5))
        backlog.put(Capture(index / rate_hz, beep(10, True)))
    assert (len(backlog), backlog.skipped) == (kept + 100, 100 - kept)


@pytest.mark.parametrize(("rate_hz", "first"), [(30, 16), (10, 16), (4, 8), (2, 5)])
def test_a_backlog_calls_for_haste_before_it_skips(rate_hz, first):
    backlog, calls = Backlog(), []
    for index in range(first):
        backlog.put(WideFrame(Capture(index / rate_hz), *[None] * 5))
        calls.append(backlog.is_past(0.5, 0.0))
    assert calls == [False] * (first - 1) + [True] and not backlog.skipped


def test_a_live_film_outlasts_its_camera_and_replaces_no_earlier_one(tmp_path):
    (tmp_path / "film.mp4").write_text("last week")
    model, settings = read_model(Path("builtin")), Settings.of({"film.height_px": 90, "film.rate_hz": RATE_HZ})
    frames = [film_frame(picture) for picture in (play_picture(2), play_picture(2) | 224)]
    feed = Feed("", gym().points(), settings)
    with closing(live_film(model, feed, settings)) as film:
        film.start(tmp_path / "film.mp4", "")
        start_s = time.monotonic()
        # The first picture only makes the camera ready. It comes back after 3 s with another rate of sound.
        for index in [0, *range(30), *range(90, 120)]:
            is_clap, rate_hz = index in (20, 100), 44_100 if index < 90 else 8000
            for frame in (frames[is_clap], beep(rate_hz // RATE_HZ, is_clap, rate_hz)):
                feed.put(Capture(start_s + index / RATE_HZ, frame))
            while film.backlog:
                film.step()
    assert (tmp_path / "film.mp4").read_text() == "last week"
    for found_s in claps_in(frames_of(tmp_path / "film-2.mp4")):
        assert found_s == pytest.approx([1, 5], abs=0.01)


@pytest.mark.filterwarnings("error")
def test_each_container_is_given_only_options_that_it_knows(tmp_path):
    for layout, suffixes in ((INDEX_FIRST, FILM_SUFFIXES), (CRASH_PROOF, CRASH_PROOF)):
        for path in (tmp_path / f"film{suffix}" for suffix in suffixes):
            with closing(FilmWriter([FileOutput(path, layout)], 10, True, layout is CRASH_PROOF, 500)) as writer:
                writer.add_picture(film_frame(play_picture(0)))
            assert VideoFile(path).has_sound


@pytest.mark.parametrize("layout", [CRASH_PROOF, INDEX_FIRST], ids=["in the film", "at its end"])
def test_a_full_disk_ends_a_rendered_film_with_its_cause(tmp_path, layout):
    (tmp_path / "film.mkv").symlink_to("/dev/full")
    output = FileOutput(tmp_path / "film.mkv", layout)
    with pytest.raises(InputError, match="No space"), closing(FilmWriter([output], 10, False)) as writer:
        writer.add_picture(film_frame(play_picture(0)))


@pytest.mark.parametrize(
    "address",
    [
        f"rtmp://127.0.0.1/live/{KEY}",
        f"rtsp://me:{KEY}@127.0.0.1/a",
        f"srt://127.0.0.1:9?streamid={KEY}",
        f"srt://127.0.0.1:9?passphrase={KEY}",
    ],
)
def test_a_key_is_kept_out_of_the_settings(address):
    with pytest.raises(InputError, match=KEY_VARIABLE) as refusal:
        Film(stream=address)
    assert KEY not in str(refusal.value)
    assert Film(stream=address.replace(KEY, "{password}"))


class Broadcast(threading.Thread):
    """Sends a flash and a beep each half second, in real time."""

    def __init__(self, address, size=(160, 90)):
        super().__init__(daemon=True)
        self._size = size
        self.output, self._closing, self.count = streaming.StreamOutput(address), threading.Event(), 0
        self.start()

    def run(self):
        frames = [film_frame(np.full((*self._size[::-1], 3), level, np.uint8)) for level in (90, 250)]
        start_s = time.monotonic()
        with closing(FilmWriter([self.output], RATE_HZ, True, True, 500)) as writer:
            while not self._closing.wait(start_s + self.count / RATE_HZ - time.monotonic()):
                is_clap = self.count % 10 == 5
                writer.add_picture(frames[is_clap])
                writer.add_sound(self.count / RATE_HZ, beep(2205, is_clap))
                self.count += 1

    def close(self):
        self._closing.set()
        self.join()


def assert_in_sync(frames):
    flashes_s, beeps_s = claps_in(frames)
    assert min(len(flashes_s), len(beeps_s)) >= 2
    assert abs(flashes_s[:, None] - beeps_s).min() < 0.05


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    monkeypatch.setattr(streaming, "RETRY_S", 0.0)
    monkeypatch.setattr("tioc_ros.video.writing.KEY_FRAME_EVERY_S", 0.5)


@pytest.mark.parametrize("scheme", ["rtmp", "rtsp", "srt"])
def test_a_stream_is_taken_by_a_real_server_and_again_after_its_restart(tmp_path, quick, caplog, capfd, scheme):
    if scheme == "srt" and not (find_library("srt-gnutls") or find_library("srt")):
        pytest.skip("libsrt is not installed")
    path = f"live/{KEY}"
    tail = "?streamid=publish:live/{password}&passphrase={password}" if scheme == "srt" else "/live/{password}"
    with (
        closing(MediaMtx(tmp_path, {path: {"srtPublishPassphrase": KEY}})) as server,
        closing(Broadcast(server.address(scheme) + tail)) as broadcast,
    ):
        assert_in_sync(server.watch(path, 1.5))
        server.close()
        wait_for(lambda: "is down" in str(broadcast.output.fault))
        server.start()
        assert_in_sync(server.watch(path, 1.5))
        wait_for(lambda: not broadcast.output.fault)
    assert KEY not in caplog.text + "".join(capfd.readouterr())


def test_a_server_that_hangs_holds_up_no_picture(tmp_path, quick):
    with closing(MediaMtx(tmp_path, {"court": {}})) as server:
        server.process.send_signal(signal.SIGSTOP)
        with closing(Broadcast(server.address("rtmp") + "/court")) as broadcast:
            wait_for(lambda: broadcast.count > 2 * RATE_HZ)
            assert broadcast.output.fault
            server.process.send_signal(signal.SIGCONT)
            assert_in_sync(server.watch("court", 1.5))


def test_a_live_cameras_film_is_whole_at_any_moment_and_ends_with_ctrl_c(points, tmp_path, quick):
    out, crashed = tmp_path / "film.mp4", tmp_path / "crashed.mp4"

    def watch(stage, done):
        """What the disk holds now is what a crash would leave."""
        if not crashed.exists() and out.read_bytes().count(b"moof") > 5:
            shutil.copy(out, crashed)
            signal.raise_signal(signal.SIGINT)
        assert time.monotonic() < deadline_s

    with (
        closing(MediaMtx(tmp_path, {"wide": {}})) as server,
        closing(Broadcast(server.address("rtmp") + "/wide", SIZE)),
        progress.reporting_to(watch),
    ):
        deadline_s, settings = time.monotonic() + PATIENCE_S, Settings.of({"film.height_px": 90})
        film = render_live(Path("builtin"), server.address("rtsp") + "/wide", points, [str(out)], settings)
    assert_in_sync(frames_of(crashed))
    assert VideoFile(out).duration_s == pytest.approx(film.duration_s, abs=0.2)
    assert film.duration_s > VideoFile(crashed).duration_s + 1.5


def test_a_refused_key_is_an_error_that_does_not_show_it(points, tmp_path, quick, caplog, capfd):
    with closing(MediaMtx(tmp_path, {"court": {}})) as server:
        video, address = clapped(tmp_path / "wide.mp4", 1, []), f"{server.address('rtsp')}/live/{KEY}"
        assert main(render(video, points, address, "--out", tmp_path / "film.mp4", "--look-ahead", 0)) == 1
    said = caplog.text + "".join(capfd.readouterr())
    assert "check the network, the address and the key" in said
    assert KEY not in said
    assert frames_of(tmp_path / "film.mp4")
