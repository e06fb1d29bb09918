"""A live film through full disks, pulled sticks and crashes."""

import resource
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import av
import numpy as np
import pytest
from film_support import RATE_HZ, beep, claps_in, frames_of, play_picture
from vision_support import gym

from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.files.model import read_model
from tioc_ros.files.outputs import FILM, FILM_MARK, check_output
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.fragments import mend_folder
from tioc_ros.video.planes import film_frame
from tioc_ros.video.saving import LiveFile
from tioc_ros.video.writing import FileOutput, FilmWriter, packet_s
from tioc_ros.vision.feed import Feed
from tioc_ros.workflows.render import live_film

NOISE = np.random.default_rng(0).integers(0, 255, (7, 48, 64, 3), np.uint8)


@contextmanager
def filming(file):
    """Yield a function that films some seconds, and returns each state that the file was in."""

    def film(duration_s):
        states = set()
        for index in range(10 * duration_s):
            writer.add_picture(film_frame(NOISE[index % 7]))
            states.add((file.fault and file.fault.code, getattr(file, "saved_s", 0)))
        return states

    with closing(FilmWriter([file], 10, sound=True, live=True)) as writer:
        yield film


@contextmanager
def files_of_at_most(size_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def pulled(folder):
    folder.rename(folder.with_name("away"))
    yield
    folder.with_name("away").rename(folder)


@contextmanager
def filled(folder):
    (folder.parent / "filler").write_bytes(bytes(shutil.disk_usage(folder).free))
    yield
    (folder.parent / "filler").unlink()


def pictures_in(path):
    return sum(isinstance(frame, av.VideoFrame) for frame in frames_of(path))


def check_outage(folder, outage, suffix=".mp4"):
    file = LiveFile(folder / f"film{suffix}")
    with filming(file) as film:
        film(8)
        with outage:
            film(3)
            assert film(10) == {(Code.FILE_UNWRITABLE, file.saved_s)}
            assert not file.is_saving
        film(8)
        assert file.is_saving
    assert sorted(path.stem for path in folder.iterdir()) == ["film", "film-2"]
    assert min(map(pictures_in, folder.iterdir())) >= 40


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize("size_bytes", [0, 2000])
def test_a_disk_that_takes_no_more_is_a_steady_fault_until_it_does(tmp_path, size_bytes, suffix):
    check_outage(tmp_path, files_of_at_most(size_bytes), suffix)


def test_so_is_a_stick_that_is_pulled_out(tmp_path):
    check_outage(tmp_path / "stick", pulled(tmp_path / "stick"))


def test_so_is_a_real_disk_that_is_full(tmp_path):
    mounted = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=2m none "$0" && exec "$@"', tmp_path]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], check=False).returncode:
        pytest.skip("no disk can be mounted here")
    program = f"import sys; sys.path = {sys.path!r}; from {__name__} import *; folder = Path(sys.argv[1], 'films')"
    subprocess.run(
        [*mounted, sys.executable, "-c", f"{program}; check_outage(folder, filled(folder))", tmp_path], check=True
    )


def test_a_film_cut_anywhere_opens_and_is_mended_for_other_players(tmp_path):
    path, cut = tmp_path / "film.mp4", tmp_path / "cut.mp4"
    with filming(LiveFile(path)) as film:
        film(8)
        running = path.read_bytes()
        with path.open("ab") as file:
            file.write(b"half")
        mend_folder(tmp_path)
        assert path.read_bytes() == running + b"half"
    closed = path.read_bytes()
    assert b"mvex" not in closed[closed.rindex(b"moov") :]
    with av.open(path) as container:
        assert container.streams.video[0].frames == 80
    third = [place for place in range(len(running)) if running.startswith(b"moof", place)][2] - 4
    ends = [running[:end] for end in range(third, running.index(b"mdat", third) + 30, 13)]
    for data in [*ends, running[:third] + bytes(5000), running + closed[closed.rindex(b"moov") - 4 : -100]]:
        cut.write_bytes(data)
        assert len(list(VideoFile(cut).captures())) >= 18
        assert cut.read_bytes() == data
        mend_folder(tmp_path)
        assert pictures_in(cut) >= 18
    assert path.read_bytes() == closed


@pytest.mark.parametrize("name", ["film.mp4", "film.mkv"])
@pytest.mark.parametrize("output", [LiveFile, lambda path: FileOutput(path, {}, FILM_MARK)], ids=["now", "version 1"])
def test_no_rendered_film_replaces_a_live_one(tmp_path, name, output):
    with filming(output(tmp_path / name)) as film:
        film(1)
    with pytest.raises(InputError, match="exists already"):
        check_output(tmp_path / name, FILM)


def test_the_file_and_the_stream_start_and_stop_without_disturbing_each_other(tmp_path, monkeypatch):
    class Stream:
        def __init__(self, address):
            self.wanted, self.times_s, self.is_closed = address, [], False

        def write(self, packet, streams):
            self.times_s += [packet_s(packet)] * (packet.stream is streams[0])

        def close(self):
            self.is_closed = True

    monkeypatch.setattr("tioc_ros.workflows.film.StreamOutput", Stream)
    settings = Settings.of({"film.height_px": 90, "film.rate_hz": RATE_HZ, "film.look_ahead_s": 0})
    frames = [film_frame(picture) for picture in (play_picture(2), play_picture(2) | 224)]
    feed, path, start_s = Feed("", gym().points(), settings), tmp_path / "film.mp4", time.monotonic()
    requests = {0: (None, "a"), 25: (path, "a"), 50: (path, ""), 75: (path, "b"), 100: (None, "b")}
    with closing(live_film(read_model(Path("builtin")), feed, settings, True)) as film:
        streams = {}
        for index in range(125):
            time_s, is_clap = start_s + index / RATE_HZ, index == 45
            monkeypatch.setattr(time, "monotonic", lambda now_s=time_s: now_s)
            if index in requests:
                film.start(*requests[index])
                streams[film.stream] = None
            for frame in (frames[is_clap], beep(2205, is_clap)):
                feed.put(Capture(time_s, frame))
            while film.backlog:
                film.step()
    for stream in (streams := list(filter(None, streams))):
        assert stream.is_closed
        assert np.diff(stream.times_s) == pytest.approx(1 / RATE_HZ)
    assert (len(streams), streams[0].times_s[0], list(tmp_path.glob("*.mp4"))) == (2, 0, [path])
    assert streams[1].times_s[-1] > 6
    flashes_s, beeps_s = claps_in(frames_of(path))
    assert flashes_s == pytest.approx([1], abs=0.06)
    assert beeps_s == pytest.approx(flashes_s, abs=0.025)
