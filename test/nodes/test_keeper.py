import signal
import time
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import PoseArray

from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.camera.world.recording import Frame
from tioc_ros.files.kept import kept_recordings
from tioc_ros.files.recording import read_recording, write_folder
from tioc_ros.nodes.messages import ball_message, players_message
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.keep import Keeper
from tioc_ros.workflows.recordings import load_lessons
from tioc_ros.workflows.train import train_files

GAME = simulate_game(3, 1, 300, 5.0, ball=True)
PLAY = [(GAME.players.frame(index).people, GAME.ball.frame(index).ball) for index in range(300)]


def watch(folder, frames, budget_gb=0.5, simulated=False, sport="basketball"):
    """Show a new keeper (people, ball) at 5 Hz, and drop it as a crash would."""
    keeper = Keeper(
        Settings.of({"keep.folder": str(folder), "keep.budget_gb": budget_gb, "court.sport": sport}), simulated
    )
    for index, (people, ball) in enumerate(frames):
        for frame in (Frame(index / 5, ball=ball), Frame(index / 5, people)):
            keeper.add(frame, index / 5, index / 5)
        if index % 50 == 49:
            keeper.save(index / 5)
            assert sum(file.stat().st_size for file in folder.glob("kept_*/*")) <= budget_gb * 1e9
    return keeper


def test_play_is_kept_as_it_was_seen_and_an_idle_court_is_not(tmp_path):
    empty, standing = [(PLAY[0][0][:0], PLAY[0][1])] * 500, [PLAY[0]] * 500
    broken = [(np.full((3, 3), np.nan), np.full((1, 4), np.inf))]
    watch(tmp_path, empty + PLAY + broken + empty + standing + empty + PLAY + standing)
    first, second = map(read_recording, kept_recordings(tmp_path))
    assert first.pan is None and all(55 < np.ptp(one.players.time_s) < 80 for one in (first, second))
    skipped = next(
        k for k, (people, _) in enumerate(PLAY) if np.array_equal(people.round(2), first.players.frame(0).people)
    )
    for index in range(1, 300 - skipped):
        np.testing.assert_allclose(first.players.frame(index).people, PLAY[skipped + index][0], atol=0.006)
        np.testing.assert_allclose(first.ball.frame(index - 1).ball, PLAY[skipped + index][1], atol=0.006)
        assert first.ball.time_s[index - 1] == first.players.time_s[index] == pytest.approx(index / 5)


def test_only_its_own_oldest_are_deleted_to_keep_the_budget(tmp_path):
    watch(tmp_path, PLAY[:100])
    watch(tmp_path, PLAY[:100])
    annotated, oldest = kept_recordings(tmp_path)
    (annotated / "notes.txt").write_text("the final")
    (oldest / ".tioc-left-by-a-crash").mkdir()
    write_folder(tmp_path / "lesson", GAME)
    watch(tmp_path, PLAY * 16, budget_gb=0.001)
    numbers = [int(path.name.split("_")[1]) for path in kept_recordings(tmp_path)]
    assert numbers[0] == 1 and numbers[1] > 3 and set(np.diff(numbers[1:])) == {1} and len(numbers) > 4
    assert not oldest.exists() and read_recording(tmp_path / "lesson").pan


def test_it_says_why_nothing_is_kept(tmp_path):
    assert "no ball" in str(watch(tmp_path, [(people, ball[:0]) for people, ball in PLAY[:100]]).fault)
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    assert "cannot write" in str(watch(tmp_path / "file", PLAY[:100]).fault)


def test_the_folder_trains_alone_and_beside_a_lesson(tmp_path, caplog):
    kept = tmp_path / "kept"
    for simulated in (False, True, False, False):
        watch(kept, PLAY[:150], simulated=simulated)
    *_, damaged = kept_recordings(kept)
    (damaged / "players.csv").write_text("time_s,x_m,y_m\n0.0,oops,1\n")
    assert len(load_lessons([kept], Settings.of())[0]) == 2 and damaged.name in caplog.text
    write_folder(tmp_path / "lesson", replace(simulate_game(4, 1, 100, 5.0), simulated=False))
    for paths in ([kept], [tmp_path / "lesson", kept]):
        model = train_files(paths, tmp_path / "model.npz", Settings.of())
        assert 55 < model.summary["watched_s"] < 60 and model.has_operator == (len(paths) == 2) and not model.simulated


def test_a_hall_with_two_sports_trains_one_at_a_time(tmp_path):
    for sport in ("basketball", "basketball", "futsal"):
        watch(tmp_path, PLAY[:100], sport=sport)
    for given, count, length_m in (({}, 1, 40), ({"court.sport": "basketball"}, 2, 28.65)):
        recordings, settings = load_lessons([tmp_path], Settings.of(given))
        assert (len(recordings), settings.court.length_m) == (count, length_m)


def test_the_node_keeps_what_is_published_through_a_kill(ros, tmp_path):
    keeper = ros.start("keeper", {"keep.folder": tmp_path / "kept", "simulated": True})
    players, ball = ros.publisher(PoseArray, "players"), ros.publisher(PoseArray, "ball")

    def publish(time_s):
        people, candidates = PLAY[int((time_s - start_s) * 5) % 300]
        ball.publish(ball_message(time_s, candidates))
        players.publish(players_message(time_s, people))

    # With a backlog of four seconds, the first save already has enough play.
    ros.wait_for(lambda: players.get_subscription_count() and ball.get_subscription_count(), "the keeper")
    start_s = time.time() - 4
    for index in range(20):
        publish(start_s + index / 5)
    ros.node.create_timer(0.2, lambda: publish(time.time()))
    (path,) = ros.wait_for(lambda: kept_recordings(tmp_path / "kept"), "a kept recording", 120)
    keeper.stop(signal.SIGKILL)
    recording = read_recording(path)
    assert recording.simulated and len(recording.ball.rows) and np.ptp(recording.players.time_s) >= 10
