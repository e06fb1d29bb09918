"""Sources that misbehave, secure connections and microphones."""

import errno
import os
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import av
import numpy as np
import pytest
from film_support import RATE_HZ, beep, clapped, claps_in, frames_of, play_picture, wait_for
from vision_support import SIZE, gym, pipeline

from tioc_ros import progress
from tioc_ros.faults import Code
from tioc_ros.files.points import write_points
from tioc_ros.settings.resolved import Settings
from tioc_ros.video import live, sender
from tioc_ros.video.decoding import Capture, is_picture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.joined import JoinedVideo
from tioc_ros.video.sound import SoundClock
from tioc_ros.vision.feed import Feed
from tioc_ros.vision.wide_camera import RESTART_AFTER_FAILURES
from tioc_ros.workflows.render import render_film


def recorded(path, pictures_s, sound_s=0, size=SIZE):
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", RATE_HZ, {"preset": "ultrafast", "g": "10"})
        video.codec_context.width, video.codec_context.height = size
        audio = container.add_stream("aac", 8000, layout="mono")
        for index in range(max(pictures_s, sound_s) * RATE_HZ):
            if index < pictures_s * RATE_HZ:
                container.mux(video.encode(av.VideoFrame.from_ndarray(play_picture(index % 27), "bgr24")))
            sound = beep(400, False, 8000)
            sound.pts = 400 * index
            container.mux(audio.encode(sound))
        container.mux([*video.encode(), *audio.encode()])
    return path


def render(video, out):
    write_points(points := video.with_name("points.csv"), gym().points())
    return render_film(Path("builtin"), JoinedVideo([video]), points, out, Settings.of({"film.height_px": 90}))


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def test_joined_recordings_give_one_film_without_the_time_between(tmp_path, caplog):
    parts = [clapped(tmp_path / f"{start_s}.ts", 1.5, [1], start_s=start_s) for start_s in (1, 401)]
    assert render(joined(tmp_path / "wide.ts", *parts), tmp_path / "film.mp4").duration_s == pytest.approx(3, abs=0.1)
    for found_s in claps_in(frames_of(tmp_path / "film.mp4")):
        assert found_s == pytest.approx([1, 2.5], abs=0.03)
    assert "s without pictures were skipped" in caplog.text
    assert "truncated" not in caplog.text


@pytest.mark.parametrize("size", [(480, 270), (640, 480)])
def test_a_film_goes_on_when_the_picture_changes_size(tmp_path, size):
    wide = joined(tmp_path / "wide.ts", recorded(tmp_path / "a.ts", 1), recorded(tmp_path / "b.ts", 1, size=size))
    assert render(wide, tmp_path / "film.mp4").duration_s == pytest.approx(2, abs=0.1)
    assert {picture.shape for _, picture in VideoFile(wide).frames()} == {(*SIZE[::-1], 3)}


def test_sound_long_after_the_last_picture_is_not_kept(tmp_path):
    captures = VideoFile(recorded(tmp_path / "wide.mkv", 1, 40, (64, 48))).captures(sound=True)
    assert 1 < max(capture.time_s for capture in captures) < 12


def test_damaged_pictures_are_counted_aloud(tmp_path, caplog):
    path = recorded(tmp_path / "wide.mp4", 1, size=(64, 48))
    with av.open(path) as container:
        place = [packet.pos for packet in container.demux(video=0)][5]
    path.write_bytes(path.read_bytes()[:place] + b"\xff" * 4 + path.read_bytes()[place + 4 :])
    assert len(list(VideoFile(path).captures())) == RATE_HZ - 1
    assert "1 damaged pictures were skipped" in caplog.text


def test_ctrl_c_keeps_what_was_rendered_and_nothing_is_ever_hidden(tmp_path):
    wide, out = clapped(tmp_path / "wide.mp4", 2, []), tmp_path / "film.mp4"

    def interrupt(stage, done):
        assert not list(tmp_path.glob(".*"))
        if stage == "Filming" and done > 0.7:
            signal.raise_signal(signal.SIGINT)

    for kept in (out, tmp_path / "film.tioc-part.mp4"):
        with pytest.raises(KeyboardInterrupt), progress.reporting_to(interrupt):
            render(wide, out)
        assert VideoFile(kept).duration_s == pytest.approx(1.45, abs=0.1)
    assert render(wide, out).duration_s == 2
    assert not list(tmp_path.glob("*.tioc-part*"))


@pytest.mark.parametrize(
    ("handler", "length_s"), [(lambda *_: None, 1.45), (signal.SIG_IGN, 2)], ids=["heard", "nohup"]
)
def test_a_closed_terminal_ends_a_render_as_ctrl_c_does(tmp_path, request, handler, length_s):
    def hang_up(stage, done):
        if stage == "Filming" and done > 0.7:
            signal.raise_signal(signal.SIGHUP)

    request.addfinalizer(partial(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, handler)))
    with suppress(KeyboardInterrupt), progress.reporting_to(hang_up):
        render(clapped(tmp_path / "wide.mp4", 2, []), tmp_path / "film.mp4")
    assert VideoFile(tmp_path / "film.mp4").duration_s == pytest.approx(length_s, abs=0.1)


def test_a_detector_that_keeps_failing_starts_afresh_and_costs_no_picture():
    wide = pipeline()
    wide.finder.find = lambda *_: 1 / 0
    captures = [Capture.of(index / 10, play_picture(index)) for index in range(RESTART_AFTER_FAILURES + 3)]
    failed = [found is None and wide.faults[0].code is Code.DETECTOR_FAILED for _, found in wide.watch(captures, 10)]
    assert failed == [True] * RESTART_AFTER_FAILURES + [False] * 3


@pytest.mark.parametrize("jump_s", [-3600, -2, -0.7, 8, 3600])
@pytest.mark.parametrize("is_lasting", [True, False])
def test_sound_whose_stamps_jump_is_soon_beside_its_picture_again(jump_s, is_lasting):
    clock, times_s = SoundClock(), np.arange(200) / 20
    jumped_s = times_s + 0.1 + jump_s * (times_s > 2) * (is_lasting | (times_s < 5))
    placed_s = [clock.placed_s(*pair) for pair in zip(jumped_s, times_s, strict=True)]
    assert placed_s[:40] == pytest.approx(times_s[:40] + 0.1)
    assert placed_s[65:100] == pytest.approx(times_s[65:100], abs=0.11)
    assert placed_s[130:] == pytest.approx(times_s[130:], abs=0.11)


@contextmanager
def serving(handle, tls=None):
    """Yield a port on loopback, whose connections are handled one after another."""

    def serve():
        with suppress(OSError):
            while True:
                plain = listener.accept()[0]
                with plain, suppress(OSError), tls.wrap_socket(plain, server_side=True) if tls else plain as connection:
                    handle(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=serve, daemon=True)).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)
        thread.join()


@pytest.mark.parametrize("sound", [True, False])
def test_a_camera_whose_picture_stops_while_its_sound_goes_on_is_called_again(tmp_path, monkeypatch, sound):
    with av.open(recorded(tmp_path / "wide.ts", 2, 3, (64, 48))) as container:
        last = max(packet.pos or 0 for packet in container.demux(audio=0))
    data, calls = (tmp_path / "wide.ts").read_bytes(), []
    sound_only = b"".join(data[at : at + 188] for at in range(last, len(data), 188) if data[at + 2] == data[last + 2])

    def camera(connection):
        calls.append(connection.sendall(data))
        while not time.sleep(0.02):
            connection.sendall(sound_only)

    monkeypatch.setattr(live, "TIMEOUTS_S", (30, 0.5))
    monkeypatch.setattr(live, "RETRY_S", 0)
    with serving(camera) as port, closing(live.Reader(f"tcp://127.0.0.1:{port}", id, sound=sound)) as reader:
        reader.start()
        wait_for(lambda: len(calls) > 1)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder, tls = tmp_path_factory.mktemp("tls"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    subprocess.run([*command.split(), "-addext", "subjectAltName=DNS:localhost"], cwd=folder, check=True)
    tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return tls, folder / "cert.pem"


@pytest.mark.parametrize(("scheme", "greeting"), [("https", b"GET"), ("rtsps", b"OPTIONS")])
def test_a_cameras_own_certificate_is_accepted(certificate, scheme, greeting):
    heard = []
    with (
        serving(lambda connection: heard.append(connection.recv(100)), certificate[0]) as port,
        closing(live.Reader(f"{scheme}://127.0.0.1:{port}/wide", id)) as reader,
    ):
        reader.start()
        wait_for(lambda: reader.fault)
    assert heard[0].startswith(greeting)


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_stream_goes_only_to_a_server_that_the_system_trusts(tmp_path, certificate, is_trusted):
    heard, film = [], recorded(tmp_path / "film.nut", 1, size=(64, 48))
    with serving(lambda connection: heard.append(connection.recv(1)), certificate[0]) as port:
        given = {sender.ADDRESS_VARIABLE: f"rtmps://localhost:{port}/live/key"}
        given |= {"SSL_CERT_FILE": str(certificate[1])} if is_trusted else {}
        command = [sys.executable, "-m", sender.__name__]
        subprocess.run(command, input=film.read_bytes(), env=os.environ | given, check=False)
    assert any(heard) == is_trusted


def test_a_microphone_opens(monkeypatch):
    if not Path("/usr/share/alsa/alsa.conf").exists():
        pytest.skip("ALSA's configuration is not installed")
    monkeypatch.delenv("ALSA_CONFIG_DIR", raising=False)
    heard = []
    with closing(live.Reader(live.ALSA + "plug:null", heard.append, sound=True)) as reader:
        reader.start()
        wait_for(lambda: heard or reader.fault)
    assert not is_picture(heard[0])


def test_devices_that_do_not_open_say_why(monkeypatch):
    def refuse(name, **_):
        opened.add(name)
        raise av.error.PermissionError(errno.EACCES, "Permission denied")

    opened = set()
    monkeypatch.setattr(live, "open_input", refuse)
    with closing(Feed("/dev/video7", gym().points(), Settings.of())) as feed:
        feed.start()
        wait_for(lambda: feed.faults[0].code is Code.CAMERA_FORBIDDEN)
    with closing(live.Reader(live.ALSA + "hw:1", id, sound=True)) as microphone:
        microphone.start()
        assert wait_for(lambda: microphone.fault).code is Code.NO_SOUND
    assert opened == {"/dev/video7", "plughw:1"}
