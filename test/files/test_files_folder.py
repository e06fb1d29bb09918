import resource
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from files_support import contents, small_recording, with_ball_tilt_and_zoom

from tioc_ros.camera.world.recording import Presences, Recording
from tioc_ros.cli.main import main
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.points import read_points
from tioc_ros.files.recording import read_players, read_recording, read_track, write_folder
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.recordings import load_players


def written(tmp_path, text, name="players.csv"):
    (tmp_path / name).write_text(text.replace(" ", "\n") + "\n")
    return tmp_path / name


def frames(players):
    return {time_s: players.frame(index).people.tolist() for index, time_s in enumerate(players.time_s)}


def test_rows_in_any_order_become_frames_and_a_row_without_a_place_is_an_empty_one(tmp_path):
    path = written(tmp_path, "time_s,x_m,y_m,score 0.2,3,4,0.5 0.1,,, 0,1,2, 0.2,5,6,1 0.3,nan,nan,nan")
    assert frames(read_players(path)) == {0: [[1, 2, 1]], 0.1: [], 0.2: [[3, 4, 0.5], [5, 6, 1]], 0.3: []}


def test_a_frame_written_twice_counts_once_but_two_people_may_share_a_place(tmp_path):
    frame = "0,1,2 0,1,2 0,3,4"
    players = read_players(written(tmp_path, f"time_s,x_m,y_m {frame} 1,1,2 1,1,2 1,5,6 {frame} 2,7,8 2,7,8 2,7,8"))
    assert frames(players) == {0: [[1, 2, 1]] * 2 + [[3, 4, 1]], 1: [[1, 2, 1]] * 2 + [[5, 6, 1]], 2: [[7, 8, 1]]}


def test_a_pan_is_sorted_without_its_repeats_and_holes(tmp_path, caplog):
    track = read_track(written(tmp_path, "time_s,pan_deg 0.2,3 0,1 0.1, 0.2,4 0,1", "pan.csv"))
    assert (track.time_s.tolist(), track.pan_deg.tolist()) == ([0, 0.2], [1, 3.5])
    assert "left out 1 of 5" in caplog.text


def test_tilt_and_field_of_view_are_optional_and_a_hole_in_them_costs_no_pan(tmp_path):
    track = read_track(written(tmp_path, "time_s,fov_deg,pan_deg,tilt_deg 2,30,3, 0,20,1, 1,,2,", "pan.csv"))
    np.testing.assert_equal(track.angles(), {"pan_deg": [1, 2, 3], "fov_deg": [20, 25, 30]})


def test_the_ball_has_its_own_stamps_and_any_number_of_candidates(tmp_path):
    written(tmp_path, "time_s,x_m,y_m 0,1,2")
    written(tmp_path, "time_s,x_m,y_m", "ball.csv")
    assert read_recording(tmp_path).ball is None
    written(tmp_path, "time_s,x_m,y_m,z_m 0.3,5,6, 0.1,1,2,3 0.2,,, 0.3,7,8,0", "ball.csv")
    rows = [[1, 2, 3, 1], [5, 6, np.nan, 1], [7, 8, 0, 1]]
    expected = {"time_s": [0.1, 0.2, 0.3], "first_row": [0, 1, 1, 3], "rows": rows}
    np.testing.assert_equal(vars(read_recording(tmp_path).ball), expected)
    write_folder(tmp_path / "copy", read_recording(tmp_path))
    np.testing.assert_equal(vars(read_recording(tmp_path / "copy").ball), expected)


@pytest.mark.parametrize("stamp", ["1700000000.25", "1700000000250", "1700000000250000", "1700000000250000000"])
def test_times_since_1970_in_any_unit(tmp_path, stamp):
    time_s = read_track(written(tmp_path, f"time,pan_deg {stamp},1", "pan.csv")).time_s
    assert time_s[0] == pytest.approx(1700000000.25, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("players.csv", "time_s,x_m,y_m 0,1,", "only one of x_m and y_m"),
        ("players.csv", "time_s,x_m,y_m,score 0,1,2,87", "score of 87"),
        ("players.csv", "time_s,x_m,y_m 0,1e300,2", "too large"),
        ("players.csv", "time_s,x_m,y_m" + " 1.7E+09,1,2" * 1001, "over the limit of 1000"),
        ("players.csv", "time_s," + ",".join(f"presence_{n}" for n in range(13)), "no column presence_13"),
        ("pan.csv", "time_s,pan_deg 0,-20 1,-19 0,20 1,21", "both -20 and 20 deg"),
        ("recording.json", '{"version":2,"simulated":true}', "version 2"),
        ("recording.json", '{"simulated":"no"}', "expected"),
    ],
    ids=range(8),
)
def test_what_cannot_be_right_is_refused(tmp_path, name, text, cause):
    written(tmp_path, "time_s,x_m,y_m 0,1,2")
    written(tmp_path, text, name)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_recording(tmp_path)


def test_finding_the_files(tmp_path):
    (game := tmp_path / "game").mkdir()
    players = written(game, "time_s,x_m,y_m 0,1,2", "Players.CSV")
    assert read_recording(game).pan is None
    assert read_recording(players).name == "game"
    with pytest.raises(InputError, match=r"no pan\.csv"):
        read_recording(game, need_pan=True)
    written(game, "damaged", "pan.csv")
    assert len(load_players(game, Settings.of()).players.time_s) == 1
    players.rename(game / "players.csv")
    with pytest.raises(InputError, match="its folders game are recordings"):
        read_recording(tmp_path)


def presence_recording():
    small = small_recording(frames=40)
    vectors = np.round(np.random.default_rng(0).uniform(0, 10, (40, 14)), 5)
    return Recording("presence", Presences(small.players.time_s, vectors), small.pan)


@pytest.mark.parametrize(
    "recording",
    [
        small_recording(),
        replace(small_recording(1_700_000_000.5), simulated=True),
        replace(small_recording(), pan=None),
        presence_recording(),
        with_ball_tilt_and_zoom(small_recording(1_700_000_000.5)),
    ],
    ids=["plain", "simulated since 1970", "no pan", "presence", "ball, tilt and zoom"],
)
def test_csv_to_bag_to_csv_loses_nothing(tmp_path, recording):
    first, bag, second = tmp_path / "first", tmp_path / "game #1 at 100%?", tmp_path / "second"
    write_folder(first, recording)
    assert main(["convert", str(first), str(bag)]) == main(["convert", str(bag), str(second)]) == 0
    assert contents(second) == contents(first)
    assert set(tmp_path.iterdir()) == {first, bag, second}
    for read in map(read_recording, (first, bag)):
        assert read.simulated == recording.simulated
        np.testing.assert_equal(read.pan and vars(read.pan), recording.pan and vars(recording.pan))
        np.testing.assert_equal(read.ball and vars(read.ball), recording.ball and vars(recording.ball))
        np.testing.assert_equal(vars(read.players), vars(recording.players))


def test_real_recordings_survive_the_way_through_a_bag(tmp_path, shared):
    source = shared / "data" / "gym" / "first_half"
    main(["convert", str(source), str(tmp_path / "bag")])
    main(["convert", str(tmp_path / "bag"), str(tmp_path / "back")])
    for name in ("players.csv", "pan.csv"):
        back, original = (np.loadtxt(one / name, delimiter=",", skiprows=1) for one in (tmp_path / "back", source))
        np.testing.assert_array_equal(back, original)


def test_existing_data_is_never_replaced(tmp_path, capsys):
    real, simulated = tmp_path / "real", tmp_path / "simulated"
    write_folder(real, small_recording())
    write_folder(simulated, replace(small_recording(), simulated=True))
    before = contents(real)
    for out in (real, real / "pan.csv", simulated):
        assert main(["convert", str(real), str(out)]) == 1
        assert "exists already" in capsys.readouterr().err
    later = replace(small_recording(5.0), simulated=True)
    with pytest.raises(InputError, match="exists already"):
        write_folder(real, later)
    assert contents(real) == before
    write_folder(simulated, later)
    assert read_recording(simulated).players.time_s[0] == 5


@pytest.mark.parametrize("direction", ["to a bag", "to CSV"])
def test_a_full_disk_gives_one_line_and_leaves_nothing(tmp_path, direction):
    write_folder(source := tmp_path / "csv", small_recording(frames=2000))
    if direction == "to CSV":
        main(["convert", str(source), str(source := tmp_path / "bag")])
    before = set(tmp_path.iterdir())
    result = subprocess.run(
        [sys.executable, "-B", "-m", "tioc_ros", "convert", source, tmp_path / "out"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert result.returncode == 1
    assert result.stderr.startswith(f"tioc: {tmp_path / 'out'}: cannot write") and result.stderr.count("\n") == 1
    assert set(tmp_path.iterdir()) == before


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path):
    path = written(tmp_path, "earlier")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as draft:
        draft.write_text("half of the la")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"players.csv": b"earlier\n"}


def test_a_point_that_is_commented_out_names_no_sport(tmp_path):
    (tmp_path / "points.csv").write_text("u_px,v_px,x_m,y_m,sport\n1,2,3,4,Futsal\n# 5,6,7,8,soccer\n9,10,11,12\n")
    points = read_points(tmp_path / "points.csv")
    assert (points.sport, points.pixels.tolist()) == ("futsal", [[1, 2], [9, 10]])


def test_the_built_in_model_can_be_inspected(capsys):
    assert main(["inspect", "builtin"]) == 0
    assert capsys.readouterr().out.startswith("Model builtin: method live")


def test_inspect_says_that_the_ball_can_teach_without_a_pan(tmp_path, capsys):
    watched = replace(with_ball_tilt_and_zoom(small_recording()), pan=None)
    for name, recording, said in (("ball", watched, "from the ball"), ("none", replace(watched, ball=None), "but not")):
        write_folder(tmp_path / name, recording)
        assert main(["inspect", str(tmp_path / name)]) == 0
        assert said in capsys.readouterr().out


@pytest.mark.parametrize("name", ["ball.csv", "pan.csv", "recording.json"])
def test_any_file_of_a_recording_stands_for_it(tmp_path, name):
    recording = with_ball_tilt_and_zoom(small_recording())
    write_folder(tmp_path / "game", recording)
    np.testing.assert_equal(vars(read_recording(tmp_path / "game" / name).players), vars(recording.players))
