"""The policy, the driver and the simulated head as one loop, over real sockets in virtual time."""

import asyncio
from collections import deque

import numpy as np
import pytest
from rig_support import simulated_head, staged, virtual

from tioc_ros.camera.policy import HeadState, Mode
from tioc_ros.camera.world.recording import Frame
from tioc_ros.files.model import read_model
from tioc_ros.rigs.link import now_s
from tioc_ros.workflows.run import make_policy

TEAMS_M = np.random.default_rng(0).uniform([-3, 2], [3, 13], (10, 2))


def gathered_at(x_m, time_s):
    # Quick enough to count as play.
    milling_m = 0.5 * np.sin(3 * time_s + np.arange(20).reshape(10, 2))
    return np.column_stack([TEAMS_M + milling_m + [x_m, 0], np.ones(10)])


async def film(model_file, people_at, duration_s, frame_age_s=0.0):
    """Return the head's true pan and speed, and the policy's mode, at each tick."""
    settings = {"limits.max_speed_deg_s": 13.2, "control.delay_s": 0.152, "control.home_after_s": 3.0}
    policy, on_the_way, states, modes = make_policy(read_model(model_file), settings), deque(), [], []
    async with staged(simulated_head(), policy.limits) as stage:
        start_s = now_s()
        for tick in range(round(duration_s * 60)):
            if tick % 6 == 0:
                on_the_way.append(Frame(now_s(), people_at(now_s() - start_s)))
            frames = [on_the_way.popleft()] if on_the_way and on_the_way[0].time_s <= now_s() - frame_age_s else []
            head = HeadState(*stage.readings[-1]) if stage.readings else None
            stage.readings.clear()
            command = policy.step(now_s(), frames, head)
            stage.command(command.pan_deg, command.speed_deg_s)
            states.append(stage.head.true_state(now_s()))
            modes.append(command.mode)
            assert not stage.driver.is_manual
            await asyncio.sleep(policy.period_s)
        assert stage.driver.link_losses == 0
    return *np.array(states).T, modes


def a_break(time_s):
    return gathered_at(np.interp(time_s, [6, 11], [6, 22]), time_s)


@pytest.mark.parametrize("frame_age_s", [0.1, 0.5])
@virtual
async def test_old_frames_bring_no_overshoot_and_no_hunting(live_model_file, frame_age_s):
    fresh_deg, _, _ = await film(live_model_file, a_break, 22)
    pans_deg, speeds_deg_s, _ = await film(live_model_file, a_break, 22, frame_age_s)
    assert pans_deg[-1] - pans_deg[360] > 25
    assert pans_deg.max() < fresh_deg.max() + 1.5
    assert np.ptp(pans_deg[-300:]) < np.ptp(fresh_deg[-300:]) + 0.5
    assert np.abs(speeds_deg_s[-300:]).max() < 2


@virtual
async def test_a_lost_target_means_hold_then_home_then_a_smooth_return(live_model_file):
    def people_at(time_s):
        return np.empty((0, 3)) if 8 < time_s < 19 else gathered_at(23, time_s)

    pans_deg, speeds_deg_s, modes = await film(live_model_file, people_at, 27)
    home_tick = modes.index(Mode.HOME)
    assert Mode.EMPTY in modes[:home_tick]
    assert pans_deg[home_tick] > 12
    assert not speeds_deg_s[home_tick - 60 : home_tick].any()
    assert abs(pans_deg[19 * 60]) < 3
    assert pans_deg[-1] == pytest.approx(pans_deg[8 * 60], abs=3)
    assert np.abs(speeds_deg_s[12:] - speeds_deg_s[:-12]).max() / 0.2 < 1.5 * 30
