"""A film from the head's picture and the wide camera's, in virtual time."""

from collections import deque
from functools import cache
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from film_support import beep
from vision_support import gym, pipeline

from tioc_ros.camera.director import MIN_SHOT_S, Director, Source
from tioc_ros.camera.policy import Mode
from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.cli.main import main
from tioc_ros.files.model import read_model
from tioc_ros.film import head_feed
from tioc_ros.film.backlog import Backlog
from tioc_ros.film.bumps import BumpWatch
from tioc_ros.film.mounting import Commands
from tioc_ros.film.studio import Studio
from tioc_ros.film.switcher import Switcher
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Planes
from tioc_ros.vision.simulated_gym import Gym
from tioc_ros.vision.view import Lens, View
from tioc_ros.workflows.pilots import SecondCameraPilot

RATE_HZ, TICKS, LAG_S = 10, 130, 0.3
MOUNT = Viewpoint(11.0, -11.0, 0.0, 5.0)
ANGLES_DEG = 28.0, -12.0, 45.0


@cache
def pictures():
    """Return the wide camera's and the head's. The head stands 5 m away, and is darker and redder."""
    play = simulate_play(3, TICKS / RATE_HZ, RATE_HZ)
    # Everyone keeps to the right end, which the head faces.
    play.people_m[..., 0] = 22 + (play.people_m[..., 0] - play.people_m[..., :1].mean(axis=1)) * 0.7
    view = View.aimed(Lens(Size(320, 180)), np.array([11.0, -11, 5]), ANGLES_DEG[0], -ANGLES_DEG[1], ANGLES_DEG[2])
    head = [cv2.multiply(one, (0.65, 0.75, 0.9)) for _, one in Gym(view, Court(), seed=7).frames(play)]
    return [one for _, one in gym().frames(play)], head


@cache
def watched():
    """Return the wide camera's frames, each with what is found in it."""
    return list(pipeline().watch((Capture.of(tick / RATE_HZ, one) for tick, one in enumerate(pictures()[0])), RATE_HZ))


def film(monkeypatch, wide_gone=(), head_gone=(), pan_deg=lambda _: ANGLES_DEG[0], change=lambda *_: None, bumps=None):
    """Return each picture of the film with its source, the pieces of its sound, and the switcher."""
    clock, detections, reel, track = SimpleNamespace(now_s=0.0), deque(), [], []
    monkeypatch.setattr(head_feed, "time", SimpleNamespace(monotonic=lambda: clock.now_s))
    settings = Settings.of({"film.height_px": 90, "head.picture_delay_s": 0.0})
    switcher = Switcher(head_feed.HeadFeed(MOUNT, settings), bumps)

    def pilot(camera):
        return SecondCameraPilot(
            read_model(Path("builtin")), detections, camera, switcher, Commands(camera.head, settings)
        )

    studio = Studio(watched()[0][0].view, Planes.of(pictures()[0][0]), RATE_HZ, settings, pilot)
    studio.writer = SimpleNamespace(
        duration_s=0.0,
        add_picture=lambda frame: reel.append((switcher.director.source.value, frame.to_ndarray(format="bgr24"))),
        add_sound=lambda _, frame: track.append(frame.sample_rate),
    )
    for tick in range(TICKS):
        clock.now_s = time_s = tick / RATE_HZ
        change(tick, switcher)
        switcher.head.add_angles(time_s, pan_deg(time_s), *ANGLES_DEG[1:])
        if tick not in head_gone:
            switcher.head.put(Capture.of(time_s, pictures()[1][max(0, tick - round(LAG_S * RATE_HZ))]))
            switcher.head.put(Capture(time_s, beep(4800, True, 48_000)))
        if tick in wide_gone:
            studio.take(Capture(time_s))
        else:
            frame, found = watched()[tick]
            detections.extend(filter(None, [found]))
            studio.take(Capture(time_s, beep(800, True, 8000)))
            studio.take(frame)
        switcher._pairer.submit(int).result()
    return reel, track, switcher


def shots(reel):
    return [(source, len(list(ticks))) for source, ticks in groupby(source for source, _ in reel)]


def test_the_cameras_are_put_in_step_and_in_the_same_colours_and_a_pin_holds(monkeypatch):
    def pin(tick, switcher):
        switcher.pinned = Source.WIDE if tick >= 100 else Source.HEAD

    reel, track, switcher = film(monkeypatch, change=pin)
    assert switcher.head.lag_s == pytest.approx(LAG_S, abs=2 / 30)
    assert shots(reel) == [("head", 80), ("wide", 30)]
    head = [cv2.resize(one, (160, 90), interpolation=cv2.INTER_AREA) for one in pictures()[1]]
    assert np.argmin([cv2.absdiff(reel[70][1], one).mean() for one in head]) == 70
    floors = [np.median(reel[index][1][45:65].reshape(-1, 3), axis=0) for index in (79, 80)]
    assert floors[1] == pytest.approx(floors[0], abs=15)
    assert set(track[5:]) == {48_000}


def test_it_cuts_away_before_a_head_loses_the_play_and_while_it_swings_to_a_saved_shot(monkeypatch):
    reel, _, _ = film(monkeypatch, pan_deg=lambda time_s: ANGLES_DEG[0] - 30 * (7 < time_s < 8))
    assert [source for source, _ in shots(reel)][-3:] == ["head", "wide", "head"]
    assert {source for source, _ in reel[68:82]} == {"wide"}

    def to_shot(tick, switcher):
        switcher.mode = Mode.SHOT if tick >= 50 else Mode.HOLD

    reel, _, _ = film(monkeypatch, pan_deg=lambda time_s: np.interp(time_s, (5, 9), (28, -10)), change=to_shot)
    assert [reel[tick][0] for tick in (35, 52, 85, 105)] == ["head", "wide", "wide", "head"]


def test_either_camera_can_be_unplugged_and_the_film_keeps_its_pictures_and_sound(monkeypatch):
    def pin(tick, switcher):
        switcher.pinned = Source.HEAD if tick < 95 else Source.WIDE

    reel, track, _ = film(monkeypatch, head_gone=range(20, 50), wide_gone=range(85, TICKS), change=pin)
    assert [reel[tick][0] for tick in (10, 25, 45, 60, 90, 109)] == ["head", "wide", "wide", "head", "head", "head"]
    assert min(picture.mean() for _, picture in reel) > 40
    assert [rate for rate, _ in groupby(track[5:])] == [48_000, 8000, 48_000]
    assert len(track) == pytest.approx(len(reel), abs=8)


@pytest.mark.parametrize(("speed_deg_s", "is_frozen"), [(5, True), (0, False)])
def test_a_picture_that_stays_the_same_while_the_head_turns_is_dropped_until_it_changes(speed_deg_s, is_frozen):
    feed = head_feed.HeadFeed(MOUNT, Settings.of({"head.picture_delay_s": 0.0}))
    for tick in range(45):
        feed.add_angles(tick / RATE_HZ, speed_deg_s * tick / RATE_HZ, None, None)
        feed.put(Capture.of(tick / RATE_HZ, pictures()[1][20 if 20 < tick < 40 else tick]))
    assert [feed.picture_at(time_s) is None for time_s in (1.5, 2.5, 3.5, 4.3)] == [False, is_frozen, is_frozen, False]


@pytest.mark.parametrize("wide_hz", [2, 10, 30])
@pytest.mark.parametrize("look_ahead_s", [2.0, 3.0])
def test_a_film_as_far_behind_as_it_may_be_still_has_the_heads_picture(wide_hz, look_ahead_s):
    feed, backlog = head_feed.HeadFeed(MOUNT, Settings.of({"film.look_ahead_s": look_ahead_s})), Backlog()
    for tick in range(20 * RATE_HZ):
        feed.put(Capture.of(tick / RATE_HZ, pictures()[1][tick % TICKS]))
    for tick in range(20 * wide_hz):
        backlog.put(watched()[0][0]._replace(capture=Capture(tick / wide_hz)))
    assert feed.picture_at(backlog.take()[0].time_s - look_ahead_s)
    assert feed.picture_at(10.0) is None


@pytest.mark.parametrize(("level", "is_kept"), [(0, False), (100, True), (30_000, True)])
def test_the_heads_sound_is_kept_however_loud_unless_it_is_silence(level, is_kept):
    feed = head_feed.HeadFeed(MOUNT, Settings.of({}))
    sound = av.AudioFrame.from_ndarray(np.int16([level * np.sin(np.arange(160))]), "s16", "mono")
    feed.put(Capture(0.0, sound))
    assert bool(feed.sounds_until(1.0)) == is_kept


def test_no_shot_is_short_whatever_the_risks():
    director, random, sources = Director(), np.random.default_rng(0), []
    for tick in range(5000):
        director.insist(tick / 10 + 2, Source.WIDE if random.random() < 0.02 else Source.HEAD)
        sources.append((director.choose(tick / 10), None))
    assert len(shots(sources)) > 50
    assert min(ticks for _, ticks in shots(sources)[:-1]) >= 10 * MIN_SHOT_S


def test_the_command_writes_what_is_on_air_and_a_slow_head_loses_the_ball_less(tmp_path):
    play = simulate_play(5, 120, 5.0)
    for name, rows in {"players": play.people_m, "ball": play.ball_m[:, None, :2]}.items():
        table = np.c_[play.time_s.repeat(rows.shape[1]), rows.reshape(-1, 2)]
        np.savetxt(tmp_path / f"{name}.csv", table, delimiter=",", header="time_s,x_m,y_m", comments="")
    command = ["run", "builtin", str(tmp_path), "--max-speed", "3", "--max-accel", "3", "--out", str(tmp_path / "out")]
    ball_deg, lost = np.degrees(np.arctan2(play.ball_m[:, 0] - 14.33, play.ball_m[:, 1] + 14.8)), []
    for flags in ([], ["--director"], ["--director"]):
        assert main(command + flags) == 0
        track = np.genfromtxt(tmp_path / "out", delimiter=",", names=True, dtype=None, encoding="utf-8")
        half_deg = np.interp(play.time_s, track["time_s"], track["fov_deg"]) / 2 if flags else 17.5
        lost.append(np.mean(abs(np.interp(play.time_s, track["time_s"], track["pan_deg"]) - ball_deg) > half_deg))
    assert lost[1] < lost[0] / 3
    assert 0.4 < np.mean(track["source"] == "head") < 0.95
    assert set(track["source"]) == {"head", "wide"}


def test_a_bumped_head_is_noticed_while_it_films(monkeypatch):
    told = []
    film(monkeypatch, pan_deg=lambda _: ANGLES_DEG[0] - 2, bumps=BumpWatch(Court(), lambda *off: told.append(off)))
    assert told == [pytest.approx((2.0, 0.0), abs=0.3)]
