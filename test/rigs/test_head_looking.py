"""Calibrating by looking, and noticing a bump, against a simulated head whose truth they are not given."""

import asyncio
from dataclasses import replace

import numpy as np
import pytest
from picture_support import calibrated_by_looking, errors_of, unknown_head
from rig_support import simulated_head, virtual

from tioc_ros import progress
from tioc_ros.faults import Code, FaultError
from tioc_ros.film.bumps import BumpWatch
from tioc_ros.rigs.link import now_s
from tioc_ros.rigs.motor import Motor
from tioc_ros.rigs.sim.head import SimFault
from tioc_ros.rigs.sim.picture import BUMP_DEG, SimulatedPicture
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Size
from tioc_ros.vision.room import Room, magnification
from tioc_ros.vision.simulated_gym import Gym, LiveGame, wide_view


@pytest.fixture(scope="module")
def gym():
    return Gym(wide_view(Court(), Size(1280, 720)), Court(), seed=11)


@pytest.fixture(scope="module")
def game(gym):
    return LiveGame(gym, Court())


@pytest.fixture(scope="module")
def room(gym, game):
    return Room(game.picture(0.0), gym.view, Court())


def is_at_rest(head):
    return not any(axis.told[-1].speed_deg_s for axis in head.axes.values())


@virtual
async def test_a_hanging_head_five_metres_away_finds_its_place_lens_and_delay(gym, game, room):
    head, picture = unknown_head(game, gym.view, Court(), 5.0, ceiling=True, seed=9)
    rig = await calibrated_by_looking(head, picture, room, {"limits.max_speed_deg_s": 3.0})
    aim_deg, width = errors_of(rig, head, picture)
    assert aim_deg < 0.5 and width < 0.05
    assert rig.head.picture_delay_s == pytest.approx(head.settings.picture_delay_s, abs=0.04)
    assert rig.head.picture_upside_down and rig.control.axes == "pan,tilt,zoom" and is_at_rest(head)


@pytest.mark.parametrize("sight", ["covered", "bare wall", "another gym's wall", "frozen"])
@virtual
async def test_a_picture_that_does_not_match_is_refused(game, room, sight):
    head = simulated_head(faults="covered" * (sight == "covered"))
    other = Gym(wide_view(Court(), Size(640, 360)), Court(), seed=12).picture(np.empty((0, 2)))
    still = SimulatedPicture(head, Court(), game.picture).sent_at(0.0)
    shown = {"bare wall": other % 4 + 150, "another gym's wall": np.vstack([other[:150]] * 3)[:360], "frozen": still}
    picture = SimulatedPicture(head, Court(), (lambda *_: shown[sight]) if sight in shown else game.picture)
    with pytest.raises(FaultError) as refusal:
        await calibrated_by_looking(head, picture, room)
    assert refusal.value.fault.code is Code.LOOKING_FAILED and is_at_rest(head)
    assert abs(head.true_state(now_s())[0]) <= (3 if sight == "frozen" else 0)


@virtual
async def test_cancelling_in_mid_turn_stops_the_head(game, room):
    head = simulated_head()

    def cancel(stage, done):
        if head.told[-1].speed_deg_s:
            raise progress.Cancelled

    with pytest.raises(progress.Cancelled), progress.reporting_to(cancel):
        await calibrated_by_looking(head, SimulatedPicture(head, Court(), game.picture), room)
    await asyncio.sleep(1.0)
    assert is_at_rest(head) and len(head.told) > 2


def test_a_lone_line_gives_no_magnification():
    line = np.full((360, 640, 3), 90, np.uint8)
    line[178:182] = 240
    assert np.isnan(magnification(line, line))


@pytest.mark.parametrize("lost_deg", [None, 0.0, 25.0])
def test_a_bump_or_a_lost_zero_is_told_after_two_matches(gym, game, lost_deg):
    head, told = simulated_head(pan_deg=-12.0, x_m=10.0), []
    head.zoom.motor = Motor(1.0, 25.0)
    picture, watch = SimulatedPicture(head, Court(), game.picture), BumpWatch(Court(), lambda *off: told.append(off))
    believed = picture.view(0.0)
    if lost_deg is not None:
        head.faults.add(SimFault.BUMPED)
        picture.place = replace(picture.place, zero_bearing_deg=picture.place.zero_bearing_deg + lost_deg)
    for time_s in (10.0, 20.0):
        assert not told
        watch.check(game.picture(time_s), gym.view, picture.sent_at(time_s + 0.25), believed)
    assert told == ([] if lost_deg is None else [pytest.approx((BUMP_DEG[0] + lost_deg, BUMP_DEG[1]), abs=0.3)])
