"""Whatever arrives, no command breaks a limit."""

import dataclasses

import numpy as np
import pytest
from policy_support import scripted_model

from tioc_ros.camera.policy import HeadState, Mode, Override
from tioc_ros.camera.world.recording import Frame
from tioc_ros.settings.camera import Limits
from tioc_ros.workflows.run import make_policy

HOSTILE = [np.nan, np.inf, -np.inf, 1e300, -1e9, 0.0]
SOMEONE = np.array([[14.0, 7.0, 1.0]])


def random_frame(rng, now_s):
    time_s = now_s + rng.choice([0.0, -0.1, -0.4, -3.0, 2.0, 1e9, np.nan], p=[0.5, 0.2, 0.1, 0.05, 0.05, 0.05, 0.05])
    if rng.random() < 0.2:
        values = rng.random(rng.choice([14, 14, 14, 0, 13])) * 5
    else:
        values = np.c_[rng.normal(rng.uniform(0, 28), 3, (count := rng.integers(90), 1)), rng.random((count, 2)) * 15]
    if values.size and rng.random() < 0.1:
        values.flat[rng.integers(values.size)] = rng.choice(HOSTILE)
    if values.ndim == 2 and rng.random() < 0.3:
        return Frame(time_s, ball=np.c_[values[:, :2], rng.choice([np.nan, 2.0, np.inf], (len(values), 2))])
    return Frame(time_s, people=values) if values.ndim == 2 else Frame(time_s, presence=values)


def random_commands(policy, rng, ticks):
    now_s, override, frame_chance, commands = 0.0, None, 0.5, []
    for _ in range(ticks):
        now_s += policy.period_s + (rng.normal(0, 100) if rng.random() < 0.005 else 0.0)
        if rng.random() < 0.01:
            frame_chance = rng.choice([0.0, 0.03, 0.2, 1.0])
        if rng.random() < 0.01:
            values = rng.choice([*HOSTILE, 3.0, -50.0], 3).tolist()
            wishes = [None, None, Override(Mode.MANUAL, *values), Override(Mode.SHOT, pose_deg=tuple(values))]
            wishes += [Override(mode) for mode in (Mode.HOME, Mode.HOLD, Mode.WIDE)]
            override = wishes[rng.integers(len(wishes))]
        frames = [random_frame(rng, now_s) for _ in range(rng.choice([1, 1, 1, 1, 20]) * (rng.random() < frame_chance))]
        head = HeadState(now_s - rng.choice(HOSTILE), *rng.choice([*HOSTILE, 25.0], 3)) if rng.random() < 0.1 else None
        if command := policy.step(now_s, frames, head if commands else None, override):
            commands.append(command)
    return commands


def assert_within(commands, rig):
    period_s, slack = 1 / rig["control.rate_hz"], 1 + 1e-6
    pan = [(one.pan_deg, one.speed_deg_s) for one in commands]
    for section, name, states in (
        ("limits", "pan_deg", pan),
        ("tilt", "deg", [one.tilt for one in commands]),
        ("zoom", "deg", [one.zoom for one in commands]),
    ):
        angle_deg, speed_deg_s = np.array(states).T
        assert rig[f"{section}.min_{name}"] - 1e-9 <= angle_deg.min()
        assert angle_deg.max() <= rig[f"{section}.max_{name}"] + 1e-9
        for speed in (speed_deg_s, np.diff(angle_deg) / period_s):
            assert abs(speed).max() <= rig[f"{section}.max_speed_deg_s"] * slack
            assert abs(np.diff(speed)).max() / period_s <= rig[f"{section}.max_accel_deg_s2"] * slack
        assert np.ptp(angle_deg) > (0.1 if section == "limits" else 0.01)


def random_rig(rng):
    limits = Limits(10 ** rng.uniform(0.3, 2), 10 ** rng.uniform(0.3, 2.7), -rng.uniform(2, 50), rng.uniform(2, 50))
    others = {"control.axes": "pan,tilt,zoom", "control.look_ahead_s": rng.choice([0.0, 2.0])}
    for axis, middle_deg in (("tilt", -12), ("zoom", 40)):
        others |= {
            f"{axis}.max_speed_deg_s": 10 ** rng.uniform(0, 1.5),
            f"{axis}.max_accel_deg_s2": 10 ** rng.uniform(0, 2),
        }
        others |= {
            f"{axis}.min_deg": middle_deg - rng.uniform(4, 20),
            f"{axis}.max_deg": middle_deg + rng.uniform(2, 20),
        }
    return limits.as_overrides() | {
        "control.rate_hz": rng.uniform(10, 120),
        "control.delay_s": rng.uniform(0, 0.5),
        **others,
    }


@pytest.mark.parametrize("seed", range(25))
def test_the_live_policy_keeps_its_limits(model, seed):
    rng = np.random.default_rng(seed)
    policy = make_policy(model, rig := random_rig(rng))
    assert_within(random_commands(policy, rng, 1200), rig)
    assert policy.frame_filter.rejected_frames > 0
    assert policy.failed_plans == 0


@pytest.mark.parametrize("seed", range(15))
def test_limits_hold_when_the_method_returns_nonsense(seed):
    rng = np.random.default_rng(seed)

    def nonsense(time_s):
        return rng.normal(0, 60, len(time_s)) + (rng.choice(HOSTILE) if rng.random() < 0.3 else 0.0)

    policy = make_policy(scripted_model(nonsense), rig := random_rig(rng))
    assert_within(random_commands(policy, rng, 1200), rig)
    assert policy.failed_plans > 0


def test_a_failed_solver_brakes_to_a_stop_and_says_so():
    policy = make_policy(scripted_model(lambda time_s: np.where(time_s[2] < 1, 15 * time_s, np.nan)), {})
    commands = [policy.step(tick / 60, [Frame(tick / 60, SOMEONE)]) for tick in range(120)]
    assert commands[55].speed_deg_s > 10
    assert commands[-1].speed_deg_s == 0
    assert "failed" in policy.notes[0]


def test_a_head_that_starts_outside_the_range_comes_in_without_a_jump():
    model = dataclasses.replace(scripted_model(np.zeros_like), pan_range_deg=(-10.0, 10.0))
    policy = make_policy(model, {})
    first = policy.step(0.0, head=HeadState(0.0, 90.0))
    pan_deg = [first.pan_deg, *(policy.step(t / 60, [Frame(t / 60, SOMEONE)]).pan_deg for t in range(1, 600))]
    assert pan_deg[0] == 90
    assert abs(np.diff(pan_deg)).max() <= 20 / 60 + 1e-9
    assert pan_deg[-1] == pytest.approx(0, abs=0.05)
