"""A camera that slows its pan and tilt as it zooms in."""

import numpy as np
import pytest
from rig_support import ALL, simulated_head, staged, virtual

from tioc_ros.rigs.axis_settings import speed_share
from tioc_ros.rigs.link import now_s
from tioc_ros.rigs.motor import Motor
from tioc_ros.rigs.sim.head import Build
from tioc_ros.rigs.sim.server import serving
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.calibrate_rig import measure_rig
from tioc_ros.workflows.check.finding import Verdict
from tioc_ros.workflows.check.head import check_camera

BUILD = Build(speeds_deg_s=(2, 5, 10, 22, 40, 60, *[90] * 18), slow_speeds_deg_s=(), vendor=0x0220)
EVEN_STEPS = Build(speeds_deg_s=tuple(np.geomspace(1, 100, 24)), slow_speeds_deg_s=())


@virtual
async def test_calibration_measures_the_slowing_with_no_picture_and_no_lens():
    head = simulated_head(build=BUILD, slowing=0.8, axes="pan,zoom")
    head.zoom.motor = Motor(200.0, 30.0)
    head.zoom.motor.stops_deg = (0.0, 100.0)
    async with serving(head) as address:
        rig = Settings.of(await measure_rig(address, Settings.of({"head.counts_per_degree": 51.2})))
        assert head.zoom.motor.state_at(now_s())[0] == pytest.approx(30.0, abs=1.0)
        assert [one.text for one in await check_camera(rig) if one.verdict is not Verdict.OK] == []
    for counts in range(0, 0x3000, 0x300):
        assert speed_share(rig.head, counts) == pytest.approx(BUILD.magnification(counts) ** -0.8, rel=0.08)
    assert rig.head.numbers("speeds_deg_s")[:6] == pytest.approx(BUILD.speeds_deg_s[:6], rel=0.05)
    assert rig.limits.max_speed_deg_s == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize(("moving", "known"), [("pan", True), (ALL, True), ("pan", False)])
@virtual
async def test_the_driver_follows_a_zoomed_in_head_and_takes_it_for_no_person(moving, known):
    head = simulated_head(build=EVEN_STEPS, slowing=1.0)
    head.zoom.motor = Motor(200.0, 40.0)
    unknown = {} if known else {"slowing_counts": None, "slowing_shares": None}
    async with staged(head, Limits(max_speed_deg_s=12), moving=moving, **unknown) as stage:
        errors_deg, _ = await stage.follow(lambda t: 12 * (1 - np.cos(t / 2)), 12.0)
        assert (np.abs(errors_deg).max() < 1.5) == known
        assert max(abs(one.speed_deg_s) for one in head.told) <= 12


@virtual
async def test_the_pan_keeps_its_limit_while_the_zoom_widens():
    head = simulated_head(build=EVEN_STEPS, slowing=1.0)
    async with staged(head, Limits(max_speed_deg_s=10), moving=ALL) as stage:
        stage.moving.pop("zoom"), stage.moving.pop("tilt")
        command = stage.command

        def widening(pan_deg, speed_deg_s):
            command(pan_deg, speed_deg_s)
            stage.command_axis("zoom", 70.0)

        stage.command = widening
        _, speeds_deg_s = await stage.pan(8.0, 10.0)
        assert head.zoom.true_state(now_s())[0] > 55 and not stage.driver.is_manual
        assert speeds_deg_s[60:120].max() > 8 and speeds_deg_s.max() <= 10
