"""A person with the camera's own remote or joystick desk wins. Real sockets, virtual time."""

import asyncio

import numpy as np
import pytest
from rig_support import TICK_S, move_by_hand, simulated_head, staged, virtual

from tioc_ros.rigs.link import now_s


async def control(stage, speed_deg_s):
    """Pan evenly, and go on from wherever a person leaves the head, as the controller does."""
    pan_deg = stage.pan_deg
    while True:
        is_manual = stage.driver.is_manual
        pan_deg = stage.readings[-1].pan_deg if is_manual else pan_deg + speed_deg_s * TICK_S
        stage.command(pan_deg, 0.0 if is_manual else speed_deg_s)
        await asyncio.sleep(TICK_S)


@pytest.mark.parametrize("protocol", ["visca+udp", "onvif"])
@pytest.mark.parametrize(("speed_deg_s", "duration_s"), [(0.3, 4), (5, 0.2), (-11, 1), (60, 0.3)])
@virtual
async def test_a_holding_head_stays_wherever_each_nudge_leaves_it(protocol, speed_deg_s, duration_s):
    async with staged(simulated_head(protocol)) as stage:
        controller, start_s = asyncio.ensure_future(control(stage, 0.0)), now_s()
        for _ in range(5):
            await asyncio.sleep(1.5)
            await move_by_hand(stage.head, speed_deg_s, duration_s)
        await asyncio.sleep(3)
        assert (stage.told_since(start_s), stage.fault, stage.driver.is_manual) == ([], "", False)
        controller.cancel()


@pytest.mark.parametrize("speed_deg_s", [-20, -2, 1, 15])
@virtual
async def test_a_desk_takes_a_moving_head_again_and_again_and_it_is_handed_back(speed_deg_s):
    async with staged(simulated_head(pan_deg=-20 - 2 * speed_deg_s)) as stage:
        controller = asyncio.ensure_future(control(stage, 4.0))
        for _ in range(4):
            await asyncio.sleep(2.5)
            assert stage.told_deg_s > 3
            pushed_s = now_s()
            await move_by_hand(stage.head, speed_deg_s, 1.5 if abs(speed_deg_s) > 10 else 3, repeat_s=0.1)
            assert (stage.driver.is_manual, stage.fault) == (True, "")
            print(f"gave way after {stage.head.told[-1].time_s - pushed_s:.2f} s")
            assert stage.told_since(pushed_s + 1.4) == []
        controller.cancel()


@virtual
async def test_commands_that_know_nothing_of_the_person_get_the_head_back_late_and_smoothly():
    async with staged(simulated_head()) as stage:
        holding = asyncio.ensure_future(stage.follow(lambda t: 0.0, 10))
        await asyncio.sleep(1)
        await move_by_hand(stage.head, 10, 1)
        errors_deg, speeds_deg_s = await holding
        assert not speeds_deg_s[140:240].any()
        assert abs(errors_deg[-1]) < 0.4
        assert np.abs(speeds_deg_s[252:] - speeds_deg_s[240:-12]).max() / 0.2 < 1.6 * 30
