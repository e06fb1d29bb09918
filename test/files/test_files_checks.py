import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from tioc_ros.camera.checks.recording import checked
from tioc_ros.camera.simulator.detector import DetectorNoise, detect_ball, detect_people
from tioc_ros.camera.simulator.game import simulate_game, simulate_play
from tioc_ros.camera.simulator.styles import STYLES
from tioc_ros.camera.world.recording import BallCandidates, Detections, Recording, Track
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.cli.main import main
from tioc_ros.console.jobs import Jobs
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.files.config import read_config
from tioc_ros.files.recording import read_recording, write_folder
from tioc_ros.settings.camera import Court
from tioc_ros.settings.recording import Checks
from tioc_ros.workflows.recordings import load_recording

SEED = 7
GAME = simulate_game(SEED, 1, 3000, 10.0)


def check(recording, **checks):
    return checked(recording, Court(), Checks(**checks), with_pan=True)


def changed(recording=GAME, places=np.copy, pan=np.copy, players_time=np.copy, pan_time=np.copy):
    players, track = recording.players, recording.pan
    people = np.column_stack([places(players.people[:, :2]), players.people[:, 2]])
    players = Detections(players_time(players.time_s), players.first_row, people)
    return replace(recording, players=players, pan=Track(pan_time(track.time_s), pan(track.pan_deg)))


def clips(recording, length_s):
    for start_s in np.arange(0, recording.players.time_s[-1], length_s):
        players, pan, ball = (
            one and one.part(slice(*np.searchsorted(one.time_s, [start_s, start_s + length_s])))
            for one in (recording.players, recording.pan, recording.ball)
        )
        if len(players.time_s) > 20:
            yield Recording("clip", players, pan, ball=ball)


MISTAKES = {
    "in feet": {"places": lambda m: m / 0.3048},
    "in feet, from the court's centre": {"places": lambda m: (m - [14.3, 7.6]) / 0.3048},
    "in pixels": {"places": lambda m: m * 45 + [200, 300]},
    "fractions of the court": {"places": lambda m: m / [28.65, 15.24]},
    "origin seems to be the court's centre": {"places": lambda m: m - [14.3, 7.6]},
    "swapped": {"places": lambda m: m[:, ::-1]},
    "towards the camera": {"places": lambda m: m * [1, -1]},
    "nobody is on the court": {"places": lambda m: 0 * m + [5, 20]},
    "in radians": {"pan": np.radians},
    "radians": {"pan": lambda deg: np.radians(deg % 360 - 180)},
    "encoder counts": {"pan": lambda deg: deg * 14.4},
    "never moves": {"pan": lambda deg: 0 * deg + 5},
    "hardly moves": {"pan": lambda deg: 30 + 0.01 * np.sin(deg)},
    "turns left when the play goes right": {"pan": np.negative},
    "milliseconds": {"players_time": lambda s: s * 1000, "pan_time": lambda s: s * 1000},
    "frame numbers": {
        "players_time": lambda s: np.arange(len(s), dtype=float),
        "pan_time": lambda s: np.arange(len(s), dtype=float),
    },
    "one stamp for all the rows": {"players_time": lambda s: s / 100},
    "clocks do not overlap": {"pan_time": lambda s: s + 1.7e9},
    # Backwards, or the offset would be found and corrected.
    "clocks hardly overlap": {"pan_time": lambda s: s + 0.995 * s[-1], "pan": np.flip},
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_named(cause):
    with pytest.raises(InputError, match=cause):
        check(changed(**MISTAKES[cause]))


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_caught_among_real_benches_and_spectators(shared, cause):
    with pytest.raises(InputError):
        check(changed(read_recording(shared / "data" / "gym" / "first_half"), **MISTAKES[cause]))


def test_a_short_lesson_with_another_games_pan_is_refused_or_doubted(caplog):
    others = clips(simulate_game(SEED + 100, 1, 3000, 10.0), 30.0)
    for clip, other in zip(clips(GAME, 30.0), others, strict=True):
        caplog.clear()
        with suppress(InputError):
            check(replace(clip, pan=other.pan))
            # Two games may by chance have their one break at the same moment.
            assert "too short to tell" in caplog.text or np.corrcoef(clip.pan.pan_deg, other.pan.pan_deg)[0, 1] > 0.85
    caplog.clear()
    for clip in clips(GAME, 60.0):
        check(clip)
    assert not caplog.text


def test_a_doubtful_lesson_and_a_clock_offset_reach_the_console():
    short, late = next(clips(GAME, 6.0)), changed(pan_time=lambda time_s: time_s + 8.0)
    for lesson, code in ((short, Code.LESSON_DOUBTFUL), (late, Code.LESSON_OUT_OF_STEP)):
        jobs = Jobs()
        jobs.start("train", partial(check, replace(lesson, name="Monday")))
        while jobs.running:
            time.sleep(0.01)
        assert jobs.outcome["notes"] == [code.for_volunteer.format(name="Monday")]


def test_players_from_the_operators_own_picture_are_noticed(caplog):
    players = GAME.players
    frame = np.repeat(np.arange(3000), np.diff(players.first_row))
    seen = abs(Viewpoint(14.33, -14.8).pan_to(*players.people[:, :2].T) - GAME.pan.pan_deg[frame]) < 17
    first_row = np.r_[0, np.cumsum(np.bincount(frame[seen], minlength=3000))]
    check(replace(GAME, players=Detections(players.time_s, first_row, players.people[seen])))
    assert "operator's own picture" in caplog.text


@pytest.mark.parametrize("half", ["early", "late"])
def test_a_broadcasts_players_are_noticed_and_still_load(shared, caplog, half):
    folder = shared / "data" / "soccer"
    load_recording(folder / half, read_config(folder / "court.yaml"), need_pan=True)
    assert ["operator's own picture" in text for text in caplog.messages] == [True]


def test_mending_the_pan_keeps_tilt_zoom_and_ball():
    time_s, pan_deg = GAME.pan.time_s, GAME.pan.pan_deg
    faulty = np.arange(3000) == 100
    pan = Track(time_s + 7, np.where(faulty, 90.0, pan_deg) % 360, time_s / 100, time_s / 10)
    ball = BallCandidates.from_frames(time_s, [np.ones((1, 4))] * 3000)
    mended = check(replace(GAME, pan=pan, ball=ball))
    assert mended.ball is ball and mended.pan.time_s == pytest.approx(time_s[~faulty], abs=0.6)
    np.testing.assert_array_equal(
        [mended.pan.tilt_deg, mended.pan.fov_deg], [pan.tilt_deg[~faulty], pan.fov_deg[~faulty]]
    )


def test_the_pan_of_another_game_is_refused():
    with pytest.raises(InputError, match="does not follow the players"):
        check(replace(GAME, pan=simulate_game(SEED + 100, 1, 3000, 10.0).pan))


@pytest.mark.parametrize(("zero_deg", "low_deg"), [(180, -180), (0, 0)])
def test_a_wrapped_pan_is_unwrapped(zero_deg, low_deg):
    wrapped = changed(pan=lambda deg: (deg + zero_deg - low_deg) % 360 + low_deg)
    np.testing.assert_allclose(check(wrapped).pan.pan_deg, GAME.pan.pan_deg + zero_deg, atol=1e-9)


def test_an_encoders_error_values_are_left_out():
    faulty = np.isin(np.arange(3000), [100, 900, 901, 902])
    mended = check(changed(pan=lambda deg: np.where(faulty, 90.0, deg)))
    np.testing.assert_array_equal(mended.pan.pan_deg, GAME.pan.pan_deg[~faulty])


def test_full_stands_short_clips_and_any_zero_pass():
    rng = np.random.default_rng(0)
    seats = np.c_[rng.uniform(-3, 32, 80), rng.choice([-6.0, -4, -2.5, 19, 22, 25], 80), np.ones(80)]
    people = [
        np.r_[GAME.players.frame(index).people, seats + rng.normal(0, 0.15, (80, 3)) * [1, 1, 0]]
        for index in range(3000)
    ]
    crowded = replace(GAME, players=Detections.from_frames(GAME.players.time_s, people))
    for recording in (crowded, changed(pan=lambda deg: deg - 140), *clips(crowded, 8.0), *clips(GAME, 30.0)):
        if np.ptp(recording.pan.pan_deg):
            np.testing.assert_equal(vars(check(recording).pan), vars(recording.pan))


@pytest.mark.parametrize("name", ["gym/first_half", "gym/second_half", "nba/test", "nba/test_noisy"])
def test_real_recordings_pass_unchanged(shared, caplog, name):
    recording = read_recording(shared / "data" / name)
    assert check(recording).pan is recording.pan
    assert ["operator's own picture" in text for text in caplog.messages] == [True] * ("gym" in name)
    for clip in clips(recording, 45.0):
        assert check(clip).pan is clip.pan


@pytest.mark.parametrize("offset_s", [-40.0, -3.0, 3.0, 17.3])
def test_a_clock_offset_is_found_reported_and_corrected(caplog, offset_s):
    shifted = changed(pan_time=lambda s: s + offset_s)
    assert check(shifted).pan.time_s == pytest.approx(GAME.pan.time_s, abs=0.6)
    assert f"s {'ahead of' if offset_s > 0 else 'behind'} the players'" in caplog.text
    assert check(shifted, clocks=False, mistakes=False).pan is shifted.pan


@pytest.fixture(scope="module")
def watching_the_ball():
    """Here the players run back ahead of the ball, so the operator trails their mean by over a second."""
    play, rng = simulate_play(SEED, 300.0, 5.0, style=STYLES["basketball"]), np.random.default_rng(SEED)
    seen = rng, DetectorNoise(), play.time_s, play.people_m
    return Recording("game", detect_people(*seen, Court()), play.pan, ball=detect_ball(*seen, play.ball_m, Court()))


@pytest.mark.parametrize("offset_s", [-5.0, 20.0])
def test_the_ball_gives_the_offset_of_an_operator_who_watches_it(watching_the_ball, offset_s):
    shifted = changed(watching_the_ball, pan_time=lambda s: s + offset_s)
    assert check(shifted).pan.time_s == pytest.approx(watching_the_ball.pan.time_s, abs=0.85)


def test_an_operator_who_watches_the_ball_is_neither_shifted_nor_refused(watching_the_ball):
    for recording in (watching_the_ball, replace(watching_the_ball, ball=None)):
        for clip in (recording, *clips(recording, 30.0), *clips(recording, 100.0)):
            assert check(clip).pan is clip.pan


@pytest.mark.parametrize("lag_s", [-1.2, 1.0])
def test_an_operators_own_lead_or_lag_is_kept(lag_s):
    shifted = changed(pan_time=lambda s: s + lag_s)
    assert check(shifted).pan is shifted.pan


@pytest.mark.parametrize("offset_s", [-0.4, 0.73, 30.0])
def test_pauses_in_both_give_the_offset_exactly(offset_s):
    game = simulate_game(5, 23, 200, 30.0)
    assert check(changed(game, pan_time=lambda s: s + offset_s)).pan.time_s == pytest.approx(game.pan.time_s, abs=1e-6)


def test_inspect_describes_the_ball_the_tilt_and_the_zoom(tmp_path, capsys):
    time_s = GAME.pan.time_s
    ball = BallCandidates.from_frames(time_s[:100], [np.array([[3, 4, np.nan, 1], [9, 4, np.nan, 1]])] * 100)
    pan = replace(GAME.pan, tilt_deg=0 * time_s - 9, fov_deg=30 + time_s / 100)
    write_folder(tmp_path / "game", replace(GAME, pan=pan, ball=ball))
    assert main(["inspect", str(tmp_path / "game")]) == 0
    said = " ".join(capsys.readouterr().out.split())
    for fact in ("ball 100 frames", "2.0 a frame, without height", "tilt -9.00 to -9.00", "fov 30.00 to 33.00"):
        assert fact in said


def test_loading_names_the_recording_and_inspect_describes_it_all_the_same(tmp_path, capsys):
    write_folder(path := tmp_path / "game", changed(pan=np.radians))
    with pytest.raises(InputError, match=r"game: .*radians"):
        load_recording(path, {}, need_pan=True)
    assert load_recording(path, {"checks.mistakes": False}, need_pan=True).pan is not None
    assert main(["inspect", str(path)]) == 0
    said = capsys.readouterr().out
    assert "(simulated)" in said and "3000 frames at 10 Hz" in said and "radians" in said
