"""Learning the ball, on a simulated gym, with few steps."""

import shutil
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from vision_support import SIZE, gym

from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.cli.main import main
from tioc_ros.errors import InputError
from tioc_ros.files.ball_look import BALL, ball_path, read_ball_look
from tioc_ros.files.outputs import check_output
from tioc_ros.files.points import read_points, write_points
from tioc_ros.files.recording import read_recording
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.writing import write_film
from tioc_ros.vision.ball import examples, learning, network
from tioc_ros.vision.ball.linking import Linker
from tioc_ros.vision.feed import Feed
from tioc_ros.workflows import learn_ball, study_ball

RATE_HZ = 15


def dribbled(seed, seconds):
    """Return a game whose ball bounces beside the first player, 1.2 m high."""
    play = simulate_play(seed, seconds, RATE_HZ)
    play.people_m[:, 0] = np.c_[8 + seed + 1.5 * play.time_s, np.full(len(play.time_s), 1.0)]
    share = play.time_s % 1.0
    return replace(play, ball_m=np.c_[play.people_m[:, 0] + (0.7, -0.3), 0.12 + 4.9 * share * (1 - share)])


def film(path, play):
    write_film(path, (frame.picture for frame in gym().frames(play)), RATE_HZ)
    return path


def run(*arguments):
    return main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def venue(tmp_path_factory):
    """A folder with a video, its points, and the ball that was learned from it with no taps."""
    folder = tmp_path_factory.mktemp("venue")
    write_points(folder / "points.csv", gym().points())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learning, "STEPS", (150, 150))
        patch.setattr(learning, "_OTHERS", 1500)
        patch.setattr(examples, "_STICKERS", 200)
        assert run("learn-ball", film(folder / "wide.mp4", dribbled(3, 5)), "--points", folder / "points.csv") == 0
        yield folder


def test_the_gradient_agrees_with_finite_differences():
    random = np.random.default_rng(0)
    weights = [layer.astype(float) for layer in network.new_network(random)]
    batch = network.Batch(random.uniform(0, 255, (6, 24, 24, 6)), random.normal(size=(2, 2)))
    for layer, slopes in enumerate(network.loss_and_gradient(weights, batch)[1]):
        step = 1e-7 * random.normal(size=slopes.shape)
        up, down = ([one + sign * step if one is weights[layer] else one for one in weights] for sign in (1, -1))
        change = network.loss_and_gradient(up, batch)[0] - network.loss_and_gradient(down, batch)[0]
        assert change / 2 == pytest.approx((slopes * step).sum(), rel=1e-4)


def test_a_ball_learned_from_its_bounces_is_found_in_another_game(venue, tmp_path):
    play = dribbled(4, 4)
    assert run("detect", film(tmp_path / "wide.mp4", play), "--points", venue / "points.csv", "--out", tmp_path) == 0
    ball, view = read_recording(tmp_path).ball, gym().view
    best = {at: ball.frame(at).ball[:1, :2] for at in range(15, 60)}
    true_px = view.pixels(play.ball_m[:, :2], play.ball_m[:, 2])
    misses_px = np.concatenate([np.linalg.norm(view.pixels(best[at]) - true_px[at], axis=1) for at in best])
    assert (misses_px < 5).sum() > 0.7 * len(best) and (misses_px > 30).sum() <= 2


def test_without_a_ball_nothing_is_learned_or_lost(venue, tmp_path, capsys):
    play = simulate_play(21, 4, RATE_HZ)
    play.ball_m[:] = (0, -5, 0)
    before = ball_path(venue / "points.csv").read_bytes()
    assert run("learn-ball", film(tmp_path / "wide.mp4", play), "--points", venue / "points.csv") == 1
    assert "the ball was not learned" in capsys.readouterr().err
    assert ball_path(venue / "points.csv").read_bytes() == before


def test_a_worse_result_does_not_replace_a_better_one(venue, tmp_path, monkeypatch, capsys):
    shutil.copytree(venue, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(learning, "fitted", lambda weights, *_: [*weights[:-1], weights[-1] * np.float32([0.5, 1, 1])])
    assert run("learn-ball", tmp_path / "wide.mp4", "--points", tmp_path / "points.csv") == 0
    assert "kept as it was" in capsys.readouterr().out
    assert (tmp_path / "points-ball.npz").read_bytes() == (venue / "points-ball.npz").read_bytes()


def test_a_long_video_is_sampled_all_over_and_at_its_taps(venue, monkeypatch):
    monkeypatch.setattr(learn_ball, "_MAX_S", 1.0)
    monkeypatch.setattr(learn_ball, "_STRETCHES", 2)
    monkeypatch.setattr(learn_ball, "_AROUND_TAPS_S", 0.2)
    video = VideoFile(venue / "wide.mp4")
    times_s = [capture.time_s for capture in learn_ball._stretches(video, np.array([2.4]))]
    assert np.rint(RATE_HZ * np.array(times_s)).tolist() == [*range(15, 23), 35, 36, 37, *range(53, 61)]


def test_a_tap_gets_its_own_picture_in_a_camcorder_s_format(tmp_path):
    """MPEG-TS seeks to the key frame after the time that is asked for."""
    write_film(tmp_path / "long.ts", [np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)] * 500, 5)
    taps_s = np.array([9.2, 19.4, 41.0, 71.6])
    times_s = [round(one.time_s, 3) for one in learn_ball._stretches(VideoFile(tmp_path / "long.ts"), taps_s)]
    assert set(taps_s) <= set(times_s)


@pytest.mark.parametrize("tap", ["9,100,100", f"1,{SIZE.width_px + 9},100", "1,100,-3"])
def test_a_tap_outside_the_video_is_refused(venue, tmp_path, capsys, tap):
    (taps := tmp_path / "taps.csv").write_text(f"time_s,u_px,v_px\n{tap}\n")
    assert run("learn-ball", venue / "wide.mp4", "--points", venue / "points.csv", "--taps", taps) == 1
    assert "taps.csv: the tap at" in capsys.readouterr().err


def test_a_damaged_ball_is_named_and_left_out(venue, tmp_path, caplog):
    shutil.copy(venue / "points.csv", tmp_path)
    (tmp_path / "points-ball.npz").write_bytes((venue / "points-ball.npz").read_bytes()[:5000])
    with pytest.raises(InputError, match=r"points-ball\.npz: not a learned ball"):
        read_ball_look(tmp_path / "points-ball.npz")
    assert read_points(tmp_path / "points.csv").ball is None and "points-ball.npz" in caplog.text
    check_output(tmp_path / "points-ball.npz", BALL)  # Learning again may replace it.


def test_a_path_outweighs_a_likelier_spot_that_comes_once_and_is_forgotten_in_time():
    linker = Linker(0.24)
    for step in range(5):
        linker.link(np.array([[100.0 + 8 * step, 200, 9, 2]]), step / RATE_HZ)
    stray, ball = linker.link(np.array([[700.0, 300, 9, 4], [140, 200, 9, 1]]), 5 / RATE_HZ)
    assert ball > 0.5 > stray
    linker.link(np.empty((0, 4)), 3.0)
    assert not len(linker.sightings(3.0))


@contextmanager
def studied(folder, play):
    """Yield a live feed's study once it has ended a try, with one tap on the ball."""
    points, settings = read_points(folder / "points.csv"), Settings.of()
    with closing(Feed("", points, settings)) as feed:
        study = study_ball.study_ball(feed, points, settings)
        feed.start()
        for at, (time_s, picture) in enumerate(gym().frames(play)):
            feed.put(Capture.of(time_s, picture))
            assert feed.searched.wait(60)
            if at == 20:
                held, corner_px = study.hold(), feed.camera.finder.ball.cutter.corner_px
                true_px = gym().view.pixels(play.ball_m[at, :2], play.ball_m[at, 2])
                study.tap(*(true_px - corner_px + 0.5) / held.shape[1::-1])
                assert study.taps[0][1] == pytest.approx(true_px)
        deadline_s = time.monotonic() + 120
        while study.stage in (study_ball.Stage.WATCHING, study_ball.Stage.LEARNING) and time.monotonic() < deadline_s:
            time.sleep(0.05)
        yield study, feed.camera.finder.ball


def test_a_live_camera_learns_its_ball_and_uses_it_at_once(venue, tmp_path, monkeypatch):
    def learn_here(study, lesson):
        lesson.seek(0)
        monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=lesson))
        return study_ball.learn_beside(tmp_path / "points.csv", "basketball")

    monkeypatch.setattr(study_ball, "WATCH_S", 4.0)
    monkeypatch.setattr(study_ball.BallStudy, "_learn", learn_here)
    shutil.copy(venue / "points.csv", tmp_path)
    with studied(tmp_path, dribbled(3, 5)) as (_, finder):
        assert finder.learned and (tmp_path / "points-ball.npz").exists()


def test_the_learning_process_says_when_there_is_no_ball(venue, tmp_path, monkeypatch):
    monkeypatch.setattr(study_ball, "WATCH_S", 1.6)
    shutil.copy(venue / "points.csv", tmp_path)
    play = simulate_play(21, 2.5, RATE_HZ)
    play.ball_m[:] = (14, 7, 0)
    with studied(tmp_path, play) as (study, finder):
        assert study.stage is study_ball.Stage.RESTING and finder.learned is None


def test_a_long_video_teaches_its_own_film(venue, tmp_path, monkeypatch):
    monkeypatch.setattr(learn_ball, "_MAX_S", 3.9)
    monkeypatch.setattr(learn_ball, "_STRETCHES", 2)
    monkeypatch.setattr(learn_ball, "learn", lambda *_: learning.Outcome(read_ball_look(venue / "points-ball.npz"), 9))
    points = read_points(shutil.copy(venue / "points.csv", tmp_path / "points.csv"))
    assert learn_ball.with_ball_learned(VideoFile(venue / "wide.mp4"), points, Settings.of()).ball
    assert read_points(tmp_path / "points.csv").ball
