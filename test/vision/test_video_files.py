"""Video files as they come, through the commands."""

import shutil
import struct
from contextlib import closing

import av
import cv2
import numpy as np
import pytest
from vision_support import NOBODY, gym, opencv_pixels

from tioc_ros.cli.main import main
from tioc_ros.files.outputs import FILM, FILM_MARK, check_output
from tioc_ros.files.points import read_points
from tioc_ros.files.recording import read_recording
from tioc_ros.film.cutting import cut
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import film_frame
from tioc_ros.video.writing import FILM_SUFFIXES, FileOutput, FilmWriter, write_film
from tioc_ros.vision.footage.reading import read_footage
from tioc_ros.vision.view import Lens, View
from tioc_ros.workflows.calibrate_court import still_picture


def tioc(*arguments):
    return main(list(map(str, arguments)))


def numbered(path, count=60):
    """Write a film at 10 Hz whose frame k is of level 4 k, with enough noise to give each some bytes."""
    noise = np.random.default_rng(0).integers(0, 16, (count, 96, 128, 1), np.uint8).repeat(3, axis=3)
    write_film(path, (noise[index] + 4 * index for index in range(count)), 10)
    return path


def number_of(picture):
    return round((picture.mean() - 6) / 4)


def test_a_source_in_the_settings_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(numbered(tmp_path / "wide.mp4").parent))
    assert number_of(still_picture("~/wide.mp4", 1.0)) == 10


def test_variable_rate_gives_the_true_times(tmp_path):
    """An empty chunk in an AVI holds the last picture for one more tick, as capture programs use it."""
    ticks = [0, 1, 2, 5, 6, 13, 14, 15, 25, 26]

    def chunk(name, data):
        return name + struct.pack("<I", len(data)) + data + b"\0" * (len(data) % 2)

    jpegs = {tick: cv2.imencode(".jpg", np.full((48, 64, 3), 6 + 4 * tick, np.uint8))[1].tobytes() for tick in ticks}
    stream = chunk(b"strh", b"vidsMJPG" + struct.pack("<12I", 0, 0, 0, 1, 10, 0, 27, 0, 0, 0, 0, 0))
    stream += chunk(b"strf", struct.pack("<3I2H4s5I", 40, 64, 48, 1, 24, b"MJPG", 0, 0, 0, 0, 0))
    header = chunk(b"avih", struct.pack("<14I", 100000, 0, 0, 0, 27, 0, 1, 0, 64, 48, 0, 0, 0, 0))
    frames = b"".join(chunk(b"00dc", jpegs.get(tick, b"")) for tick in range(27))
    lists = chunk(b"LIST", b"hdrl" + header + chunk(b"LIST", b"strl" + stream)) + chunk(b"LIST", b"movi" + frames)
    (tmp_path / "uneven.avi").write_bytes(chunk(b"RIFF", b"AVI " + lists))
    frames = list(VideoFile(tmp_path / "uneven.avi").frames())
    assert [(round(10 * time_s, 3), number_of(picture)) for time_s, picture in frames] == [(t, t) for t in ticks]


@pytest.mark.parametrize("suffix", [".avi", ".mkv"])
def test_a_truncated_video_gives_its_whole_frames_and_says_so(tmp_path, caplog, suffix):
    path = numbered(tmp_path / f"game{suffix}")
    assert len(list(VideoFile(path).frames())) == 60
    assert not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    frames = list(VideoFile(path).frames())
    assert 15 < len(frames) < 40
    assert [number_of(picture) for _, picture in frames] == [round(10 * time_s) for time_s, _ in frames]
    assert "truncated" in caplog.text


def encoded(path, pictures, codec="libx264", pixels="yuv420p", rotation_deg=0, **options):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, options)
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *pictures[0].shape[:2], pixels
        if rotation_deg:
            stream.set_display_rotation(rotation_deg)
        for picture in [*pictures, None]:
            container.mux(stream.encode(None if picture is None else av.VideoFrame.from_ndarray(picture, "bgr24")))
    return VideoFile(path)


@pytest.mark.parametrize(("rotation_deg", "corner"), [(-90, (0, -1)), (90, (-1, 0)), (180, (-1, -1))])
def test_phone_video_is_turned_upright(tmp_path, rotation_deg, corner):
    """The note is counter-clockwise, so -90, a phone held upright, takes the top left corner to the top right."""
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[:16, :16] = 255
    video = encoded(tmp_path / "phone.mov", [stored] * 3, rotation_deg=rotation_deg)
    assert video.size == ((64, 48) if rotation_deg == 180 else (48, 64))
    assert [picture[corner].min() > 200 for _, picture in video.frames()] == [True] * 3


def test_interlaced_video_is_neither_black_nor_combed(tmp_path):
    pictures = np.full((6, 96, 256, 3), 60, np.uint8)
    for field in range(12):
        pictures[field // 2, field % 2 :: 2, 16 * field : 16 * field + 16] = 220
    frames = list(encoded(tmp_path / "camcorder.ts", pictures, x264opts="tff=1", crf="10").frames())
    assert [time_s for time_s, _ in frames] == pytest.approx(np.arange(6) / 25)
    for _, picture in frames[1:-1]:
        assert np.median(picture) == pytest.approx(60, abs=4)
        assert abs(np.diff(picture[8:-8].astype(int), axis=0)).max() < 60


@pytest.mark.parametrize("suffix", FILM_SUFFIXES)
def test_odd_sizes_colours_and_times_survive_reading_and_writing(tmp_path, suffix):
    colour = (40, 180, 220)
    video = encoded(tmp_path / "odd.mkv", np.full((9, 49, 67, 3), colour, np.uint8), pixels="yuv444p")
    assert video.size == (67, 49)
    with closing(FilmWriter([FileOutput(tmp_path / f"film{suffix}", {}, FILM_MARK)], 30000 / 1001, False)) as writer:
        for _, picture in video.frames():
            writer.add_picture(film_frame(picture))
    frames = list(VideoFile(tmp_path / f"film{suffix}").frames())
    assert [time_s for time_s, _ in frames] == pytest.approx(np.arange(9) * 1.001 / 30, abs=1e-3)
    assert frames[-1].picture == pytest.approx(np.full((48, 66, 3), colour), abs=5)
    check_output(tmp_path / f"film{suffix}", FILM)


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    folder = tmp_path_factory.mktemp("video") / "game"
    assert tioc("simulate-video", folder, "--seconds", 6, "--seed", 3) == 0
    return folder


@pytest.mark.parametrize("content", [None, b"", b"time_s,pan_deg\n0,0\n", "half"])
def test_an_unreadable_video_is_one_line_and_writes_nothing(game, tmp_path, capfd, content):
    path = tmp_path / "bad.mp4"
    if content is not None:
        path.write_bytes((game / "wide.mp4").read_bytes()[:100_000] if content == "half" else content)
    points, out = ("--points", game / "points.csv"), ("--out", tmp_path / "out")
    for command in (("detect", *points), ("extract-pan", "--fov", 30), ("calibrate-court", *points)):
        assert tioc(command[0], path, *command[1:], *out) == 1
        (line,) = capfd.readouterr().err.splitlines()
        assert line.startswith(f"tioc: {path}: ")
    assert not (tmp_path / "out").exists()


def test_two_videos_make_a_recording_and_neither_file_is_replaced_unasked(game, tmp_path, capsys):
    detect = ("detect", game / "wide.mp4", "--points", game / "points.csv", "--out", tmp_path)
    extract = ("extract-pan", game / "operator.mp4", "--fov", 35, "--out", tmp_path, "--offset", 2.5)
    assert (tioc(*detect), tioc(*extract), tioc(*detect), tioc(*extract)) == (0, 0, 1, 1)
    assert "--replace" in capsys.readouterr().err
    found, truth = read_recording(tmp_path), read_recording(game / "truth")
    assert found.players.time_s == pytest.approx(truth.players.time_s, abs=1e-3)
    assert found.pan.time_s == pytest.approx(truth.pan.time_s + 2.5, abs=1e-3)
    assert found.pan.pan_deg == pytest.approx(truth.pan.pan_deg - truth.pan.pan_deg[0], abs=0.1)


def test_clocks_that_cannot_be_lined_up_are_not_passed_off_as_lined_up(game, tmp_path, caplog):
    shutil.copy(game / "truth/players.csv", tmp_path)
    assert tioc("extract-pan", game / "operator.mp4", "--fov", 35, "--out", tmp_path) == 0
    assert "NOT lined up" in caplog.text


def test_written_points_are_checked_and_drawn(game, tmp_path, capsys):
    shutil.copy(game / "points.csv", tmp_path)
    assert tioc("calibrate-court", game / "wide.mp4", "--points", tmp_path / "points.csv") == 0
    assert "16 points, error 0.00 m" in capsys.readouterr().out
    drawn = cv2.imread(str(tmp_path / "points-overlay.png"))
    u_px, v_px = np.rint(read_points(game / "points.csv").pixels[[4, 6]].mean(axis=0)).astype(int)
    assert drawn[v_px, u_px - 2 : u_px + 3, 2].min() < 170, "the half-way line turns from white to cyan"


def test_the_cut_has_the_perspective_of_a_real_camera():
    wide, size, spot_m = gym().view, Size(640, 360), (22.0, 11.0, 2.5)
    picture = gym().picture(NOBODY) * 0
    centre = np.rint(16 * wide.pixels(np.array(spot_m[:2]), spot_m[2])).astype(int).tolist()
    cv2.circle(picture, centre, 48, (255, 255, 255), -1, cv2.LINE_AA, 4)
    seen = cv2.moments(cut(picture, wide, View.aimed(Lens(size), wide.position_m, 25, 14, 40))[..., 0])
    ahead_m = wide.position_m + np.array([np.sin(np.radians(25)), np.cos(np.radians(25)), -np.tan(np.radians(14))])
    expected_px = opencv_pixels([spot_m], wide.position_m, ahead_m, 320 / np.tan(np.radians(20)), size)[0]
    assert np.array([seen["m10"], seen["m01"]]) / seen["m00"] == pytest.approx(expected_px, abs=0.7)


def test_the_film_turns_to_the_play_within_the_limits(game, live_model_file, tmp_path):
    arguments = ("--points", game / "points.csv", "--height", 216, "--fov", 35, "--max-speed", 8)
    assert tioc("render", live_model_file, game / "wide.mp4", *arguments, "--out", game / "wide.mp4") == 1
    assert tioc("render", live_model_file, game / "wide.mp4", *arguments, "--out", tmp_path / "film.mp4") == 0
    film = VideoFile(tmp_path / "film.mp4")
    assert (film.size, film.duration_s) == (Size(384, 216), pytest.approx(6))
    pan = read_footage(film.frames(), film.size, 35).pan
    operator_deg = read_recording(game / "truth").pan.pan_deg
    assert (np.sign(operator_deg[0]) * pan.pan_deg).max() > 8, "it sets off from midcourt towards the play"
    assert pan.pan_deg[-1] == pytest.approx(operator_deg[-1], abs=2)
    assert abs(np.diff(pan.pan_deg[::5]) / np.diff(pan.time_s[::5])).max() < 8.3
