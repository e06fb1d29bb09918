"""The score in the film: the board's inset, the caption, and when each is shown."""

from functools import partial
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from tioc_ros.errors import InputError
from tioc_ros.film.score import Overlay, Scoreboard
from tioc_ros.settings.camera import Court
from tioc_ros.settings.film import Score
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Planes, film_frame, planes_of
from tioc_ros.video.writing import FileOutput, FilmWriter, require_encoder
from tioc_ros.vision.view import Lens, View

SIZE, RATE_HZ = Size(1280, 720), 30
aimed = partial(View.aimed, Lens(SIZE, -0.3), np.array([14.0, -6, 7]))
HOME = aimed(0, 20, 120)
# The upper left corner of a board of 4 by 2 m, and its way to the right.
WALLS = {
    "far side": ((24, 18, 7), (4, 0, 0)),
    "right end": ((31, 12, 6), (0, -4, 0)),
    "left end": ((-3, 8, 6), (0, 4, 0)),
}


def seen(view, wall, across, down):
    """Return the pixels round a part of the board, whose sides are given in shares."""
    shares = np.array([(across[x], down[y]) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))])
    places_m = WALLS[wall][0] + shares @ (WALLS[wall][1], (0, 0, -2))
    return view.pixels(places_m[:, :2], places_m[:, 2])


def board_on(wall):
    corners = seen(HOME, wall, (0, 1), (0, 1))
    return Scoreboard([*corners.min(axis=0) + 0.5, *np.ptp(corners, axis=0)], HOME, SIZE, SIZE, Court())


def frame(time_s, lamps, wall="far side", view=HOME):
    """A black board on a grey wall. Its lamps are quarters of it, as (column, row)."""
    picture = np.full((*SIZE[::-1], 3), 120, np.uint8)
    parts = [((0, 1), (0, 1), 0), *(((x / 2, x / 2 + 0.5), (y / 2, y / 2 + 0.5), 255) for x, y in lamps)]
    for across, down, level in parts:
        cv2.fillPoly(picture, [np.int32(16 * seen(view, wall, across, down))], (level,) * 3, cv2.LINE_AA, 4)
    return SimpleNamespace(time_s=time_s, planes=Planes(film_frame(picture)), view=view, fault=None)


@pytest.mark.parametrize("wall", WALLS)
def test_the_inset_is_straight_and_follows_a_knock(wall):
    for view in (HOME, aimed(2, 18.5, 120)):
        board = board_on(wall)
        board.see(frame(0.0, [(0, 0), (1, 1)], wall, view))
        luma = board.planes_at(0.0)[0]
        assert luma.shape[1] / luma.shape[0] == pytest.approx(2, rel=0.1)
        squares = cv2.resize(np.uint8([[235, 16], [16, 235]]), luma.shape[::-1], interpolation=cv2.INTER_NEAREST)
        assert np.mean(abs(luma.astype(int) - squares) < 60) > 0.8


@pytest.mark.parametrize("lit_every", [1, 3, 7])
def test_flicker_goes_and_a_change_keeps_its_moment(lit_every):
    board, lit = board_on("far side"), []
    for index in range(60):
        board.see(frame(index / RATE_HZ, [(index > 21, 0)] * (index % lit_every == 0 or index == 22)))
    for index in range(45):
        luma = board.planes_at(index / RATE_HZ)[0]
        lit.append((luma[len(luma) // 4, [luma.shape[1] // 4, -luma.shape[1] // 4]] > 200).tolist())
    assert lit == [[True, False]] * 22 + [[False, True]] * 23
    assert not board.planes_at(3.0), "with the wide camera away, no stale score is shown"


def test_the_tenths_of_a_steady_clock_are_not_blurred():
    board = board_on("far side")
    for index in range(30):
        picture = frame(index / RATE_HZ, [(0, 0)])
        u_px, v_px = seen(HOME, "far side", (0.75, 0.75), (0.25, 0.25))[0].round().astype(int)
        planes_of(picture.planes._source)[0][v_px - 3 : v_px + 4, u_px - 3 : u_px + 4] = 235 if index // 3 % 2 else 16
        board.see(picture)
    lumas = [board.planes_at(index / RATE_HZ)[0] for index in range(3, 21)]
    assert [bool(one[len(one) // 4, -one.shape[1] // 4] > 128) for one in lumas] == ([True] * 3 + [False] * 3) * 3


def drawn(overlay, time_s):
    picture = film_frame(np.full((360, 640, 3), 120, np.uint8))
    overlay.advance(time_s)
    overlay.draw(picture, time_s)
    return picture.to_ndarray().tobytes()


def captioned(**score):
    settings = Settings.of({f"score.{name}": value for name, value in score.items()})
    return Overlay(HOME, SIZE, Size(640, 360), settings)


def test_points_are_shown_from_the_picture_of_the_tap():
    overlay = captioned(period=1)
    overlay.see(Capture(9.0))
    overlay.newest = Score(period=1, home_points=2, board="5000 0 9 9")
    overlay.see(Capture(10.0))
    assert drawn(overlay, 9.9) == drawn(captioned(period=1), 0) != drawn(captioned(), 0)
    assert drawn(overlay, 10.0) == drawn(captioned(period=1, home_points=2), 0) != drawn(captioned(period=1), 0)


def test_names_are_drawn_as_text_in_their_own_letters():
    names = ["", "%{pts}:'\\<b>", "$x^2$", "Ж", "Ω", "ש", "ع", "W" * 30]
    assert len({drawn(captioned(home=name, away=name), 0) for name in names}) == len(names)


@pytest.mark.parametrize("box", ["1 2 3", "1 2 0 4", "-1 2 30 40", "nan 2 30 40", "1270 0 40 40"])
def test_a_bad_box_is_refused(box):
    with pytest.raises(InputError, match="scoreboard's box"):
        captioned(board=box)


def test_a_film_stays_whole_through_the_quicker_preset_and_back(tmp_path):
    texture = cv2.resize(np.random.default_rng(0).integers(0, 255, (12, 40, 3), np.uint8), (640, 180))
    pictures = [texture[:, 3 * index : 3 * index + 320] for index in range(80)]
    writer = FilmWriter([FileOutput(tmp_path / "film.mp4", {})], RATE_HZ, sound=True, live=True, max_kbit_s=2000)
    for index, picture in enumerate(pictures):
        if index == 20:
            writer.hurry_until_s = writer.duration_s + 1
        writer.add_picture(film_frame(picture))
    writer.close()
    with av.open(tmp_path / "film.mp4") as film:
        frames = list(film.decode(video=0))
    assert [round(one.time * RATE_HZ) for one in frames] == list(range(80))
    assert (
        max(cv2.absdiff(one.to_ndarray(format="bgr24"), own).mean() for one, own in zip(frames, pictures, strict=True))
        < 6
    )
    # x264 writes its options into the first picture that it codes.
    assert [part[:1] for part in (tmp_path / "film.mp4").read_bytes().split(b" subme=")[1:]] == [b"2", b"0", b"2"]


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this computer has the hardware")
def test_a_hardware_encoder_that_does_not_open_is_refused():
    require_encoder("libx264")
    with pytest.raises(InputError, match="h264_nvenc does not open"):
        require_encoder("h264_nvenc")
