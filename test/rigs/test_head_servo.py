"""The closed loop, through real VISCA frames."""

import asyncio
import math

import numpy as np
import pytest
from rig_support import TICK_S, simulated_head, staged, virtual

from tioc_ros.rigs.link import now_s
from tioc_ros.rigs.motor import Motor
from tioc_ros.rigs.sim.head import Build
from tioc_ros.rigs.watchdog import Senders, Watchdog
from tioc_ros.settings.camera import Limits

COARSE = Build(slow_speeds_deg_s=())


def scaled(build, factor):
    return " ".join(str(speed * factor) for speed in build.slow_speeds_deg_s or build.speeds_deg_s)


def test_the_motor_agrees_with_small_euler_steps():
    random = np.random.default_rng(0)
    changes = dict(zip(range(0, 40000, 1000), random.uniform(-30, 30, 40), strict=True))
    motor, pan_deg, speed_deg_s, target_deg_s = Motor(80.0), 0.0, 0.0, 0.0
    for tick, target in changes.items():
        motor.set_speed(tick * 1e-4, target)
    for tick in range(40000):
        target_deg_s = changes.get(tick, target_deg_s)
        speed_deg_s += min(max(target_deg_s - speed_deg_s, -80e-4), 80e-4)
        pan_deg += speed_deg_s * 1e-4
        if tick % 777 == 0:
            assert motor.state_at((tick + 1) * 1e-4) == pytest.approx((pan_deg, speed_deg_s), abs=0.01)


@pytest.mark.parametrize("build", [Build(), COARSE], ids=["fine", "coarse"])
@pytest.mark.parametrize(("delay_s", "latency_s"), [(0.05, 0.002), (0.15, 0.002), (0.5, 0.002), (0.1, 0.08)])
@pytest.mark.parametrize(("speed_factor", "delay_error_s"), [(1, 0), (0.9, -0.04), (1.1, 0.06)])
@virtual
async def test_a_jump_ends_at_rest_without_overshoot_or_hunting(build, delay_s, latency_s, speed_factor, delay_error_s):
    head = simulated_head(build=build, delay_s=delay_s, latency_s=latency_s)
    known = {"speeds_deg_s": scaled(build, speed_factor), "delay_s": delay_s + latency_s + delay_error_s}
    async with staged(head, reply_timeout_s=0.6, **known) as stage:
        errors_deg, speeds_deg_s = await stage.follow(lambda t: 20.0, 9)
        is_exact = speed_factor == 1
        assert errors_deg.max() < (0.1 if is_exact else 0.7)
        assert abs(errors_deg[-1]) < 0.5
        reversals = np.count_nonzero(np.diff(np.sign(speeds_deg_s[speeds_deg_s != 0])))
        assert reversals <= (0 if is_exact else 1)
        assert not speeds_deg_s[-120:].any()


@pytest.mark.parametrize(
    ("build", "speed_deg_s", "ripple_deg"),
    [*((Build(), speed, 0.15) for speed in (0.2, 0.6, 1.0, 2.5)), (COARSE, 2.5, 0.3)],
)
@virtual
async def test_a_slow_drift_is_smooth(build, speed_deg_s, ripple_deg):
    """There is no dead zone to climb out of: the head stays within a few pixels of an even drift."""
    async with staged(simulated_head(build=build)) as stage:
        errors_deg, speeds_deg_s = await stage.pan(15, speed_deg_s)
        assert np.ptp(errors_deg[240:]) < ripple_deg
        assert speeds_deg_s[240:].max() < speed_deg_s + 1
        if speed_deg_s > (build.slow_speeds_deg_s or build.speeds_deg_s)[0]:
            assert speeds_deg_s[240:].min() > 0


@pytest.mark.parametrize(
    ("slowest_deg_s", "speed_deg_s", "most_starts", "lag_deg"),
    [(3, 0.5, 5, 1.8), (3, -1.1, 8, 1.8), (1.1, 0.5, 8, 0.8)],
)
@virtual
async def test_a_drift_below_the_slowest_step_is_long_rests_and_calm_moves(
    slowest_deg_s, speed_deg_s, most_starts, lag_deg
):
    build = Build(speeds_deg_s=tuple(slowest_deg_s * step for step in range(1, 25)), slow_speeds_deg_s=())
    async with staged(simulated_head(build=build)) as stage:
        errors_deg, speeds_deg_s = await stage.pan(30, speed_deg_s)
        starts = np.count_nonzero(np.diff((speeds_deg_s != 0).astype(int)) == 1)
        print(f"{starts} starts, at most {np.abs(errors_deg).max():.2f} deg off")
        assert starts <= most_starts
        assert np.abs(errors_deg).max() < lag_deg
        assert {one.speed_deg_s for one in stage.head.told} == {0, math.copysign(slowest_deg_s, speed_deg_s)}


@pytest.mark.parametrize("refresh_s", [0.1, 0.25, 0.5])
@virtual
async def test_a_reading_that_is_seldom_renewed_does_not_shake_the_head(refresh_s):
    async with staged(simulated_head(refresh_s=refresh_s + 0.003)) as stage:
        errors_deg, speeds_deg_s = await stage.pan(8, 9.0)
        assert np.abs(errors_deg[180:]).max() < 0.6
        assert 8 < speeds_deg_s[180:].min() < speeds_deg_s[180:].max() < 10
        assert stage.driver.link_losses == 0


@pytest.mark.parametrize("seed", range(6))
@virtual
async def test_no_command_makes_the_head_pass_its_limits(seed):
    random = np.random.default_rng(seed)
    limits = Limits(max_speed_deg_s=random.uniform(3, 30), min_pan_deg=-15, max_pan_deg=20)
    async with staged(simulated_head(build=[Build(), COARSE][seed % 2]), limits) as stage:
        for _ in range(12):
            pan_deg, speed_deg_s = random.choice([-1e9, -100, 0, 18, 500, math.nan]), random.normal(0, 100)
            for _ in range(random.integers(5, 200)):
                stage.command(float(pan_deg), speed_deg_s)
                await asyncio.sleep(TICK_S)
                assert -16 < stage.head.true_state(now_s())[0] < 21
        assert 0 < max(abs(one.speed_deg_s) for one in stage.head.told) <= limits.max_speed_deg_s


def test_the_watchdog_trusts_only_fresh_commands():
    watchdog = Watchdog(0.25, 0.1)
    assert watchdog.target(0.0) is None
    watchdog.feed(10.0, 500.0, 0.05, 3.0, 2.0)
    assert watchdog.target(10.19).position_at(10.55) == pytest.approx(4.0)
    assert watchdog.target(10.21) is None
    for stamp_s, age_s, pan_deg in [(500.0, 0.0, 1.0), (501.0, 0.3, 1.0), (502.0, 0.0, math.nan)]:
        watchdog.feed(11.0, stamp_s, age_s, pan_deg, 0.0)
        assert watchdog.target(11.0) is None
    assert watchdog.rejected == 3
    for now in (12.0, 13.0):
        watchdog.feed(now, 0.0, 1.7e9, 1.0, 0.0)
        assert watchdog.target(now).position_deg == 1


def test_the_first_sender_is_obeyed_until_it_is_gone():
    senders = Senders()
    assert [senders.admit(now_s, name) for now_s, name in [(0, "a"), (0.1, "b"), (0.9, "a"), (1.8, "b")]] == [
        1,
        0,
        1,
        0,
    ]
    assert (senders.obeyed(1.8), senders.refused(1.8)) == ("a", "b")
    assert senders.admit(2.0, "b")
    assert (senders.obeyed(2.0), senders.refused(2.0)) == ("b", "")
