import dataclasses
import re

import numpy as np
import pytest

from tioc_ros import progress
from tioc_ros.camera.metrics import score
from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.camera.world.recording import Track
from tioc_ros.cli.main import main
from tioc_ros.errors import InputError
from tioc_ros.evaluation.play import ScoredPlay
from tioc_ros.evaluation.verdict import judge
from tioc_ros.files.model import write_model
from tioc_ros.files.recording import read_track, write_folder
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.evaluate import evaluate, evaluate_files, format_table


def errors(evaluation):
    return {method.name: method.score.mse_deg2 for method in evaluation.methods}


def test_one_table_has_both_methods_and_the_track_of_tioc_run(tmp_path, capsys, short_game, live_model, paper_model):
    live, paper, game, track = (str(tmp_path / name) for name in ("live", "paper", "game", "track.csv"))
    write_model(tmp_path / "live", live_model)
    write_model(tmp_path / "paper", paper_model)
    write_folder(tmp_path / "game", short_game[1])
    assert main(["run", live, game, "--out", track, "--max-speed", "10"]) == 0
    assert main(["evaluate", live, game, "--also", paper, "--max-speed", "10"]) == 0

    printed = capsys.readouterr().out
    assert "6 sequences" in printed and "simulated play; rig of 10 °/s" in printed
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in printed.splitlines() if line[:1] == "|"]
    rows = {row[0]: row[1:] for row in cells[2:]}
    assert list(rows) == [
        "regression",
        "regConst",
        "advLearn (offline)",
        "controller (live)",
        "controller (paper)",
        "floor (offline)",
    ]
    assert [name for name, row in rows.items() if row[-1] == "no"] == ["regression"]
    pan = short_game[1].pan
    square_errors = (read_track(tmp_path / "track.csv").at(pan.time_s) - pan.pan_deg) ** 2
    assert float(rows["controller (live)"][0]) == pytest.approx(square_errors.sum() / 6, abs=0.51)
    assert float(rows["controller (live)"][1]) == pytest.approx(square_errors.mean(), abs=0.01)


def test_no_method_within_the_limits_beats_the_floor(short_game, live_model):
    found = errors(evaluate([live_model], [short_game[1]], {"limits.max_speed_deg_s": 1.0}))
    assert 1 < found["floor"] < min(found["regConst"], found["controller (live)"])


def test_recordings_on_the_same_clock_are_kept_apart(short_game, live_model):
    test = short_game[1]
    other = dataclasses.replace(test, pan=Track(test.pan.time_s, test.pan.pan_deg + 5))
    first, second, both = (errors(evaluate([live_model], games, {})) for games in ([test], [other], [test, other]))
    assert both == pytest.approx({name: (first[name] + second[name]) / 2 for name in both})


def test_given_commands_are_scored_as_the_head_follows_them(short_game, live_model):
    pan = short_game[1].pan
    early = Track(pan.time_s - 0.2, pan.pan_deg + 2)
    evaluation = evaluate([live_model], [short_game[1]], {"control.delay_s": 0.2}, [early])
    assert evaluation.controller.score.mse_deg2 == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize("kept", [slice(None, -20), slice(20, None), slice(0)])
def test_commands_that_leave_play_uncovered_are_refused(short_game, live_model, kept):
    with pytest.raises(InputError, match="do not cover"):
        evaluate([live_model], [short_game[1]], {}, [short_game[1].pan.part(kept)])


def test_a_mounted_head_is_compared_at_the_tripod(short_game, live_model):
    mounted = {"mount.zero_bearing_deg": 90.0, "limits.min_pan_deg": -130.0, "limits.max_pan_deg": -50.0}
    test = [short_game[1]]
    assert errors(evaluate([live_model], test, mounted)) == errors(evaluate([live_model], test, {}))
    with pytest.raises(InputError, match="mount"):
        evaluate([live_model], test, mounted, [short_game[1].pan])


def test_models_of_one_method_are_named_by_their_files(tmp_path, capsys, short_game, live_model):
    names = ["monday/gym.npz", "friday/gym.npz", "a|b.npz"]
    for name in names:
        write_model(tmp_path / name, live_model)
    write_folder(tmp_path / "game", short_game[1])
    first, *others = (str(tmp_path / name) for name in names)
    assert main(["evaluate", first, str(tmp_path / "game"), *(f"--also={other}" for other in others)]) == 0
    rows = re.findall(r"\| controller \(live\) (\S+)", capsys.readouterr().out)
    assert rows == ["monday/gym.npz", "friday/gym.npz", "a\\|b.npz"]


def test_an_evaluation_can_be_cancelled_and_leaves_no_report(tmp_path, short_game, live_model_file):
    def cancel(stage, done):
        if stage.startswith("Scoring"):
            raise progress.Cancelled

    write_folder(tmp_path / "game", short_game[1])
    with progress.reporting_to(cancel), pytest.raises(progress.Cancelled):
        evaluate_files([live_model_file], [tmp_path / "game"], Settings.of(), tmp_path / "report")
    assert not (tmp_path / "report").exists()


@pytest.mark.parametrize(
    ("seconds", "robot", "rig", "answer", "reason"),
    [
        (120, lambda time_s, pan_deg: pan_deg + 2, 1000, "yes", "at least as calmly as the operator, with 1.00×"),
        (120, lambda time_s, pan_deg: 1.2 * pan_deg, 1000, "yes", "nearly as calmly, with 1.20×"),
        (60, lambda time_s, pan_deg: pan_deg, 1000, "yes", "60 s of simulated play"),
        (120, lambda time_s, pan_deg: pan_deg + np.sin(8 * time_s), 1000, "no", "jerkily"),
        (120, lambda time_s, pan_deg: pan_deg + 10 * np.sin(np.pi * time_s / 120) ** 6, 1000, "partly", "aim is off"),
        (120, lambda time_s, pan_deg: pan_deg - 15, 1000, "no", "a steady 15.0°"),
        (120, lambda time_s, pan_deg: 0 * pan_deg + pan_deg.mean(), 1000, "no", "1.00× that of a parked camera"),
        (120, lambda time_s, pan_deg: pan_deg, 20, "no", "past the rig's limits"),
        (40, lambda time_s, pan_deg: pan_deg, 1000, "too little play", "only 40 s"),
        (40, lambda time_s, pan_deg: -pan_deg, 1000, "no", "only 40 s"),
        (2, lambda time_s, pan_deg: pan_deg, 1000, "too little play", "hardly pans"),
    ],
)
def test_the_verdict_is_plain(live_model, seconds, robot, rig, answer, reason):
    game = simulate_game(9, 1, 10 * seconds, 10.0)
    commands = Track(game.pan.time_s, robot(game.pan.time_s, game.pan.pan_deg))
    limits = {"limits.max_speed_deg_s": rig, "limits.max_accel_deg_s2": rig / 2}
    evaluation = evaluate([live_model], [game], limits, [commands])
    assert evaluation.verdict.answer == answer
    assert reason in format_table(evaluation)


def test_play_that_was_trained_on_proves_nothing():
    play = ScoredPlay([simulate_game(9, 1, 600, 5.0)])
    perfect = score(play.operator, play.operator, Limits(1000, 10_000))
    unseen, seen = (judge(play, play.operator, perfect, perfect, Settings.of(), share) for share in (0, 0.5))
    assert (unseen.answer, seen.answer) == ("yes", "trained on") and "50% of this play" in seen.reasons[0]


def test_a_rig_of_two_degrees_a_second_is_too_slow(live_model):
    verdict = evaluate([live_model], [simulate_game(9, 1, 600, 5.0)], {"limits.max_speed_deg_s": 2.0}).verdict
    assert verdict.headline.startswith("No") and "too slow" in " ".join(verdict.reasons)


def swinging(fov_deg=None):
    """Two minutes in which the operator swings 20 degrees each way, at up to 10 degrees a second."""
    game = simulate_game(9, 1, 600, 5.0)
    time_s = game.pan.time_s
    return dataclasses.replace(game, pan=Track(time_s, 20 * np.sin(time_s / 2), None, fov_deg and 0 * time_s + fov_deg))


@pytest.mark.parametrize(
    ("recorded_deg", "given", "width_deg", "answer", "note"),
    [
        (14.0, {}, 14, "no", None),
        (14.0, {"report.fov_deg": 35.0}, 35, "yes", "was 14° wide, but it is judged at 35°"),
        (None, {}, 35, "yes", "35° is assumed"),
    ],
)
def test_the_picture_is_as_wide_as_the_operators_was(live_model, recorded_deg, given, width_deg, answer, note):
    game = swinging(recorded_deg)
    evaluation = evaluate([live_model], [game], given, [Track(game.pan.time_s, game.pan.pan_deg + 5)])
    assert (evaluation.verdict.answer, evaluation.settings.given["report.fov_deg"]) == (answer, width_deg)
    assert f"{width_deg}° wide" in evaluation.verdict.reasons[0]
    assert [note in one for one in evaluation.notes if "picture" in one] == [True] * bool(note)


@pytest.mark.parametrize(
    ("rig", "robot", "cause"),
    [
        ({"limits.max_speed_deg_s": 10.0}, lambda time_s: 20 * np.sin(time_s / 2 - 0.6), "too slow"),
        ({"control.delay_s": 1.0}, lambda time_s: 20 * np.sin(time_s / 2), "1 s late"),
        ({"limits.max_pan_deg": 5.0}, lambda time_s: np.minimum(20 * np.sin(time_s / 2), 5), "15.0° beyond"),
        ({}, lambda time_s: 20 * np.sin(time_s / 2 - 0.6), "aim is off"),
    ],
)
def test_the_verdict_blames_the_true_cause_alone(live_model, rig, robot, cause):
    game = swinging()
    rig = {"limits.max_speed_deg_s": 100.0, "limits.max_accel_deg_s2": 1000.0, **rig}
    said = format_table(evaluate([live_model], [game], rig, [Track(game.pan.time_s, robot(game.pan.time_s))]))
    assert [one for one in ("too slow", "1 s late", "15.0° beyond", "aim is off") if one in said] == [cause]


def test_a_share_just_under_a_bar_is_not_shown_as_meeting_it(live_model):
    game = swinging()
    robot = Track(game.pan.time_s, game.pan.pan_deg + 9 * (np.arange(600) < 43))
    assert evaluate([live_model], [game], {}, [robot]).verdict.reasons[0].startswith("For 92% ")


def test_a_pan_from_another_time_is_refused(short_game, live_model):
    apart = dataclasses.replace(short_game[1], pan=Track(np.array([0.0, 0.5]), np.zeros(2)))
    with pytest.raises(InputError, match="no stretch with both"):
        evaluate([live_model], [apart], {})


def test_pan_without_players_is_left_out_and_said_so(short_game, live_model):
    test = short_game[1]
    first_third = dataclasses.replace(test, players=test.players.part(slice(len(test.pan.time_s) // 3)))
    notes = evaluate([live_model], [first_third], {}).notes
    assert any("67% of the operator's pan is left out" in note for note in notes)
