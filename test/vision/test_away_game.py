"""tioc render on a camera's own files: joining them, a trial of a part, and the landmarks."""

import re
from types import SimpleNamespace

import av
import numpy as np
import pytest
from film_support import RATE_HZ, clapped, claps_in, frames_of, play_picture
from vision_support import SIZE, gym

from tioc_ros import progress
from tioc_ros.cli import main as main_module
from tioc_ros.cli.main import main
from tioc_ros.console import landmarks
from tioc_ros.files.points import read_points, write_points
from tioc_ros.video import file as file_module
from tioc_ros.video.joined import JoinedVideo
from tioc_ros.video.picture import Size, shrunk
from tioc_ros.video.timeline import Event, read_timeline
from tioc_ros.video.writing import write_film


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """Files of 1.5 s with a flash after 1 s. The second is silent, smaller and slower. The third starts late."""
    folder, half = tmp_path_factory.mktemp("card"), Size(SIZE[0] // 2, SIZE[1] // 2)
    clapped(folder / "1.mp4", 1.5, [1.0])
    write_film(
        folder / "2.mp4", [shrunk(play_picture(2 + index) | 224 * (index == 10), half) for index in range(15)], 10
    )
    clapped(folder / "3.mp4", 1.5, [1.0], start_s=7.0)
    write_points(folder / "points.csv", gym().points())
    return folder


def render(card, names, out, *flags):
    videos = [card / f"{name}.mp4" for name in names]
    return main(list(map(str, ["render", "builtin", *videos, "--out", out, "--height", 90, *flags])))


@pytest.mark.parametrize(
    ("names", "flags", "length_s", "flashes_s", "beeps_s"),
    [("123", [], 4.5, [1, 2.5, 4], [1, 4]), ("123", ["--from", "0:02", "--to", "4.3"], 2.3, [0.5, 2], [2])],
    ids=["whole", "a part, from the silent file"],
)
def test_files_are_joined_with_the_sound_in_step(card, tmp_path, names, flags, length_s, flashes_s, beeps_s):
    out = tmp_path / "game.mp4"
    assert render(card, names, out, "--points", card / "points.csv", "--fps", RATE_HZ, *flags) == 0
    frames = frames_of(out)
    assert sum(isinstance(one, av.VideoFrame) for one in frames) == pytest.approx(length_s * RATE_HZ, abs=1)
    assert claps_in(frames) == (pytest.approx(flashes_s, abs=0.01), pytest.approx(beeps_s, abs=0.01))
    assert Event.ACTIVITY in read_timeline(out).latest


def test_a_late_start_is_sought_and_not_decoded(tmp_path, monkeypatch):
    write_film(tmp_path / "long.mp4", (np.full((16, 16, 3), index // 3, np.uint8) for index in range(600)), 5)
    video, counted, decoded = JoinedVideo([tmp_path / "long.mp4"] * 2, 230, 232), [], file_module.decoded
    monkeypatch.setattr(file_module, "decoded", lambda *a, **k: (counted.append(1) or one for one in decoded(*a, **k)))
    captures = list(video.captures("Filming"))
    assert [one.frame.time for one in captures] == pytest.approx(110 + np.arange(10) / 5)
    assert video.first_file.picture_at(110).mean() == pytest.approx(550 // 3, abs=3)
    assert len(counted) < 80


def test_without_points_the_landmarks_are_asked_for_and_saved(card, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(landmarks, "ask_in_browser", lambda picture, court: gym().points())
    (tmp_path / "game-points.csv").write_text("another gym's")
    assert render(card, "1", tmp_path / "game.mp4") == 0
    assert f"--points {tmp_path / 'game-points-2.csv'}" in capsys.readouterr().out
    assert read_points(tmp_path / "game-points-2.csv").pixels == pytest.approx(gym().points().pixels, abs=0.01)
    assert (tmp_path / "game-points.csv").read_text() == "another gym's"


def test_what_cannot_be_joined_is_refused_at_once(card, tmp_path, capsys):
    write_film(card / "4.mp4", [np.zeros((64, 64, 3), np.uint8)] * 3, 10)
    for names, out, flags, words in [
        ("14", tmp_path / "game.mp4", [], "4.mp4: its 64 x 64 is another shape"),
        ("15", tmp_path / "game.mp4", [], "5.mp4: there is no such video"),
        ("12", tmp_path / "game.mp4", ["--from", 3], "the video is 3.0 s long"),
        ("12", card / "2.mp4", ["--to", 1], "is one of the inputs"),
        ("12", "rtmp://127.0.0.1:1/live", [], "a live film has one source"),
    ]:
        assert render(card, names, out, "--points", card / "points.csv", *flags) == 1
        assert words in capsys.readouterr().err


def test_the_time_left_and_the_version_are_shown(monkeypatch, capsys):
    clock = iter([0, 100, 110, 700])
    monkeypatch.setattr(main_module, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with progress.reporting_to(main_module._progress_printer()):
        for done in (0.0, 0.01, 0.96):
            progress.report("Filming", done)
    lines = ["Filming: 0%", "Filming: 1%, about 16 min left", "Filming: 96%, about 25 s left"]
    assert capsys.readouterr().err.splitlines() == lines
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert re.fullmatch(r"tioc \d+\.\d+\.\d+\n", capsys.readouterr().out)
