"""Models of a released format against the commands that the releasing version gave. Never make these files again."""

from pathlib import Path

import numpy as np
import pytest

from tioc_ros.files.model import read_model, write_model
from tioc_ros.files.recording import read_recording, read_track
from tioc_ros.workflows.run import make_policy, run_players

STORED = Path(__file__).with_name("stored")
REPLAYS = {
    "play": ("play", {}),
    "presence": ("presence", {}),
    "restarts": ("restarts", {}),
    "empty_court": ("empty_court", {}),
    "moved_mount": ("play", {"mount.x_m": 6.0, "mount.y_m": 24.0, "mount.zero_bearing_deg": 170.0}),
    "slow_and_late": ("play", {"limits.max_speed_deg_s": 6.0, "limits.max_accel_deg_s2": 6.0, "control.delay_s": 0.2}),
    "ball": ("ball", {}),
    "ball_in_the_air": ("ball_in_the_air", {}),
    "three_axes": ("ball", {"control.axes": "pan,tilt,zoom"}),
    "look_ahead": ("ball", {"control.axes": "pan,tilt,zoom", "control.look_ahead_s": 2.0}),
}
CASES = [
    (name, replay)
    for name, replays in {
        "live_v1": list(REPLAYS)[:6],
        "paper_v1": list(REPLAYS)[:6],
        "live_v2": list(REPLAYS)[:8],
        "paper_v2": ["play", "moved_mount"],
        "builtin_v2": ["play", "ball", "ball_in_the_air", "three_axes", "look_ahead"],
    }.items()
    for replay in replays
]


@pytest.mark.parametrize(("name", "replay"), CASES)
def test_a_stored_model_still_commands_the_same(name, replay, tmp_path):
    folder, overrides = REPLAYS[replay]
    write_model(tmp_path / "again.npz", read_model(STORED / f"{name}.npz"))
    policy, recording = make_policy(read_model(tmp_path / "again.npz"), overrides), read_recording(STORED / folder)
    track = run_players(policy, recording.players, recording.ball)
    expected = read_track(STORED / "commands" / f"{name}_{replay}.csv")
    # Version 1 smoothed a moved head's path in the operator's angles.
    tolerance_deg = 0.01 if name.endswith("v2") else 0.3 if replay == "moved_mount" else 0.05
    for axis, expected_deg in expected.angles().items():
        angles_deg = np.interp(expected.time_s, track.time_s, track.angles()[axis])
        assert np.sqrt(np.mean((angles_deg - expected_deg) ** 2)) < tolerance_deg
