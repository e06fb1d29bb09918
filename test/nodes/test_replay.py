"""The trainer, the player and the evaluator, with the controller between them."""

import filecmp
import json
import signal
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import PoseArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray, Float64

from tioc_ros.camera.features.presence import presence_vectors
from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.camera.world.recording import BallCandidates, Detections, Presences, Recording, Track
from tioc_ros.cli.main import main as tioc
from tioc_ros.files.bag.writer import write_bag
from tioc_ros.files.model import read_model
from tioc_ros.files.recording import read_track, write_folder
from tioc_ros.nodes.lockstep import LOSSLESS, NEWEST, PROGRESS_TOPIC, schedule_of
from tioc_ros.nodes.messages import ball_from, joints_message, stamp_s
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.replay import Playlist, replay_nodes


def replay(ros, nodes, meanwhile=lambda processes: None):
    processes = {name: ros.start(name, parameters) for name, parameters in nodes.items()}
    meanwhile(processes)
    ros.wait_for(lambda: processes["evaluator"].poll() is not None, "the evaluator's end")
    assert (processes["evaluator"].returncode, processes["player"].exit_code()) == (0, 0)
    return processes["evaluator"].output


def track_by_tioc_run(model, recording, folder):
    assert tioc(["run", str(model), str(recording), "--out", str(folder / "run.csv")]) == 0
    return folder / "run.csv"


def test_lockstep_gives_the_tracks_of_tioc_run_on_the_recordings_court(ros, live_model_file, tmp_path):
    fast, slow = simulate_game(3, 3, 400, 144.0), simulate_game(4, 2, 40, 7.0)
    at_epoch = Recording(
        "epoch",
        Detections(fast.players.time_s + 1.7e9, fast.players.first_row, fast.players.people),
        Track(fast.pan.time_s + 1.7e9, fast.pan.pan_deg),
    )
    vectors = Recording("vectors", Presences(slow.players.time_s, presence_vectors(slow.players, Court())), slow.pan)
    paths = [tmp_path / name for name in ("folder", "vectors", "epoch")]
    rng, ball_s = np.random.default_rng(0), np.union1d(slow.players.time_s[::2], np.arange(0, 20, 0.25))
    candidates = [rng.choice([[9, 7, np.nan, 0.5], [10, 8, 2, 1]], rng.integers(3)) for _ in ball_s]
    futsal = Settings.of({"court.sport": "futsal"}).court
    write_folder(paths[0], replace(slow, ball=BallCandidates.from_frames(ball_s, candidates), court=futsal))
    write_bag(paths[1], replace(vectors, court=futsal))
    write_bag(paths[2], replace(at_epoch, court=futsal))
    nodes = replay_nodes([live_model_file], paths, tmp_path / "out", Settings.of())
    assert "controller (live)" in replay(ros, dict(reversed(nodes.items())))
    for number, path in enumerate(paths, 1):
        ours, wanted = (
            read_track(tmp_path / f"out/track_{number}.csv"),
            read_track(track_by_tioc_run(live_model_file, path, tmp_path)),
        )
        np.testing.assert_allclose(ours.time_s, wanted.time_s, rtol=0, atol=1.5e-6)
        # Presence vectors travel in single precision.
        np.testing.assert_allclose(ours.pan_deg, wanted.pan_deg, rtol=0, atol=1e-4 * (path.name == "vectors"))


def test_the_ball_goes_first_at_equal_stamps_and_makes_no_ticks():
    players = Detections.from_frames(np.array([1.0, 1.25]), [np.ones((1, 3))] * 2)
    ball = BallCandidates.from_frames(np.array([0.9, 1.0, 1.1, 1.25, 1.6]), [np.ones((1, 4))] * 5)
    steps = [f"{event.name} {time_s:g}" for event, time_s, _ in schedule_of(Recording("", players, ball=ball), 0, 4)]
    assert ", ".join(steps) == "SEQUENCE 0, BALL 1, POSITIONS 1, TICK 1, BALL 1.1, BALL 1.25, POSITIONS 1.25, TICK 1.25"


@pytest.mark.parametrize("method", ["live", "paper"])
def test_a_real_recordings_bag_gives_the_track_of_tioc_run(ros, shared, tmp_path, method):
    gym, model, bag = shared / "data/gym", tmp_path / "gym.npz", tmp_path / "bag"
    trainer = ros.start("trainer", {"recordings": [gym / "first_half"], "out": model, "train.method": method})
    assert tioc(["convert", str(gym / "second_half"), str(bag)]) == 0
    assert trainer.exit_code(300) == 0
    replay(ros, replay_nodes([model], [bag], tmp_path / "out", Settings.of()))
    wanted = track_by_tioc_run(model, gym / "second_half", tmp_path)
    assert filecmp.cmp(tmp_path / "out/track_1.csv", wanted, shallow=False)


def test_replay_at_real_time_publishes_the_clock_and_skips_long_pauses(ros, live_model_file, tmp_path):
    game = simulate_game(5, 2, 45, 30.0)
    late_s = 1000.0 * (game.players.time_s > game.players.time_s.mean()) + 50
    players = Detections(game.players.time_s + late_s, game.players.first_row, game.players.people)
    write_bag(tmp_path / "bag", Recording("late", players, Track(game.pan.time_s + late_s, game.pan.pan_deg)))
    nodes = replay_nodes([live_model_file], [tmp_path / "bag"], tmp_path / "out", Settings.of(), real_time=True)
    clock = ros.collect(Clock, "/clock")
    # A viewer must not be taken for the controller, which here starts to listen long after the others are up.
    ros.collect(Float32MultiArray, "presence")
    seen = ros.collect(PoseArray, "players")
    progress = ros.collect(Float64, PROGRESS_TOPIC, NEWEST)
    nodes["controller"]["autostart"] = False

    def activate_late(_):
        ros.wait_for(lambda: progress and len(seen) > 20)
        for transition in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
            assert ros.call(ChangeState, "controller/change_state", transition=Transition(id=transition)).success

    replay(ros, nodes, activate_late)
    assert 49 < stamp_s(clock[0].clock) < 1000 < stamp_s(clock[-1].clock)
    ours, wanted = (
        read_track(tmp_path / "out/track_1.csv"),
        read_track(track_by_tioc_run(live_model_file, tmp_path / "bag", tmp_path)),
    )
    first = wanted.time_s < 1000
    assert abs(ours.at(wanted.time_s) - wanted.pan_deg)[first].mean() < 3


def test_replay_at_real_time_waits_for_a_node_that_is_held_up(ros, live_model_file, tmp_path):
    write_folder(tmp_path / "game", simulate_game(5, 1, 105, 30.0))
    progress, clock = ros.collect(Float64, PROGRESS_TOPIC, NEWEST), ros.collect(Clock, "/clock")

    def hold_up(processes):
        for name, after_s in (("player", 0.3), ("controller", 0.6)):
            ros.wait_for(lambda after_s=after_s: clock and progress and progress[-1].data > after_s)
            processes[name].send_signal(signal.SIGSTOP)
            time.sleep(2)
            beyond_clock_s = progress[-1].data - stamp_s(clock[-1].clock)
            processes[name].send_signal(signal.SIGCONT)
            assert beyond_clock_s < 1  # The controller ticks on without the clock, which is no progress.

    nodes = replay_nodes([live_model_file], [tmp_path / "game"], tmp_path / "out", Settings.of(), real_time=True)
    replay(ros, nodes, hold_up)
    assert np.diff(read_track(tmp_path / "out/track_1.csv").time_s).max() < 1


def test_commands_made_while_the_clock_stood_still_do_not_let_it_run_on(ros, live_model_file, tmp_path):
    write_folder(tmp_path / "game", simulate_game(5, 1, 105, 30.0))
    progress, clock = ros.collect(Float64, PROGRESS_TOPIC, NEWEST), ros.collect(Clock, "/clock")
    ran_on_s = []

    def hold_up_one_after_the_other(processes):
        player, controller = processes["player"], processes["controller"]
        ros.wait_for(lambda: clock and progress and progress[-1].data > 0.3)
        player.send_signal(signal.SIGSTOP)
        time.sleep(3)
        paused_s = stamp_s(clock[-1].clock)
        controller.send_signal(signal.SIGSTOP)
        player.send_signal(signal.SIGCONT)
        time.sleep(3)
        ran_on_s.append(stamp_s(clock[-1].clock) - paused_s)
        controller.send_signal(signal.SIGCONT)

    nodes = replay_nodes([live_model_file], [tmp_path / "game"], tmp_path / "out", Settings.of(), real_time=True)
    replay(ros, nodes, hold_up_one_after_the_other)
    assert ran_on_s[0] < 1
    assert np.diff(read_track(tmp_path / "out/track_1.csv").time_s).max() < 1


def test_the_evaluator_keeps_tilt_and_zoom(ros, live_model_file, tmp_path):
    write_folder(tmp_path / "game", game := simulate_game(5, 1, 60, 30.0))
    parameters = {"models": [live_model_file], "recordings": [tmp_path / "game"], "out": tmp_path / "out"}
    evaluator = ros.start("evaluator", parameters)
    commands = ros.publisher(JointState, "pan/command", LOSSLESS)
    for time_s in Playlist([game]).tick_times_s(60):
        commands.publish(message := joints_message(time_s, "pan", {"pan": (1, 0), "tilt": (-10, 2), "zoom": (30, 3)}))
    assert message.name == ["pan", "tilt", "zoom"]
    np.testing.assert_allclose([message.position, message.velocity], np.radians([[-1, 10, 30], [0, -2, 3]]))
    assert evaluator.exit_code() == 0
    header, first, *_ = (tmp_path / "out/track_1.csv").read_text().splitlines()
    assert (header, first) == ("time_s,pan_deg,tilt_deg,fov_deg", "0.000000,1.000000,-10.000000,30.000000")


def test_an_evaluator_that_is_stopped_early_does_not_claim_success(ros, live_model_file, tmp_path):
    progress = ros.collect(Float64, PROGRESS_TOPIC, NEWEST)
    evaluator = ros.start("evaluator", {"models": [live_model_file], "out": tmp_path, "simulate.sequences": 2})
    ros.wait_for(lambda: progress)
    assert evaluator.stop() == 130


def test_the_live_player_loops_with_wall_time_stamps(ros, tmp_path):
    clip = simulate_game(6, 1, 10, 30.0)
    ball = BallCandidates.from_frames(np.array([0.11]), [np.array([[1, 2, np.nan, 1], [3, 4, 5, 0.5]])])
    write_folder(tmp_path / "clip", replace(clip, ball=ball, pan=replace(clip.pan, fov_deg=np.full(10, 90.0))))
    balls, operator = ros.collect(PoseArray, "ball"), ros.collect(JointState, "operator/joint_states")
    heard = []
    ros.node.create_subscription(PoseArray, "players", lambda message: heard.append((time.time(), message)), 100)
    player = ros.start("player", {"recordings": [tmp_path / "clip"]})
    ros.wait_for(lambda: len(heard) > 20 and balls and operator)
    assert player.stop() == 0
    ages_s = [at_s - stamp_s(message.header.stamp) for at_s, message in heard]
    assert -0.01 < min(ages_s) < 1
    np.testing.assert_equal(ball_from(balls[0]), [[1, 2, np.nan, 1], [3, 4, 5, 0.5]])
    assert (operator[0].name, operator[0].position[1]) == (["pan", "zoom"], pytest.approx(np.pi / 2))
    assert heard[0][1].poses == heard[10][1].poses != heard[1][1].poses


def test_the_trainer_writes_a_model_and_logs_its_progress(ros, tmp_path):
    small = {"simulate.sequences": 4, "simulate.frames": 300, "limits.max_speed_deg_s": 12}
    trainer = ros.start("trainer", {"simulated": True, "out": tmp_path / "model.npz", **small})
    assert trainer.exit_code() == 0
    assert "[trainer]: Training on" in trainer.output
    model = read_model(tmp_path / "model.npz")
    assert model.simulated and model.limits.max_speed_deg_s == 12


def test_a_trainer_that_fails_or_is_interrupted_says_so_and_keeps_the_old_model(ros, live_model_file, tmp_path):
    out = tmp_path / "model.npz"
    out.write_bytes(earlier := live_model_file.read_bytes())
    failing = ros.start("trainer", {"recordings": [tmp_path / "absent"], "out": out})
    slow = ros.start("trainer", {"simulated": True, "out": out, "simulate.sequences": 600})
    ros.wait_for(lambda: "Training on" in slow.output)
    assert failing.exit_code() == 1
    # If the interrupt passes through an import's exec(), CPython ends by SIGINT, which a shell also shows as 130.
    assert slow.stop(signal.SIGTERM) in (130, -signal.SIGINT)
    assert "absent" in failing.output and "Traceback" not in failing.output + slow.output
    assert out.read_bytes() == earlier


@pytest.mark.parametrize("with_rclpy", [True, False])
def test_the_demo_prints_the_table_and_draws_the_figure(ros, tmp_path, with_rclpy):
    hide = "" if with_rclpy else "sys.modules['rclpy'] = None; "
    code = f"import sys; {hide}from tioc_ros.cli.main import main; sys.exit(main())"
    arguments = ["demo", "--out", str(tmp_path), "--sequences", "4", "--frames", "240"]
    demo = ros.start_command([sys.executable, "-c", code, *arguments])
    assert demo.exit_code(300) == 0
    for words in ("simulated", "regConst", "advLearn", "controller (live)", "controller (paper)", "floor"):
        assert words in demo.output
    assert ("runs offline" in demo.output) != with_rclpy
    assert (tmp_path / "track_1.csv").exists() == with_rclpy
    assert (tmp_path / "figure1.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads((tmp_path / "report.json").read_text())
