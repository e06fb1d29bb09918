"""What tilt and zoom add: their limits, the lens, their calibration, and a head that lacks one. Virtual time."""

import asyncio
import dataclasses
import math

import numpy as np
import pytest
from rig_support import ALL, TICK_S, Stage, move_by_hand, simulated_head, staged, virtual

from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.rigs.axis_settings import driven_axes
from tioc_ros.rigs.link import now_s
from tioc_ros.rigs.sim.head import Build, SimFault
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.server import serving
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.calibrate_rig import measure_rig
from tioc_ros.workflows.check.finding import Verdict
from tioc_ros.workflows.check.head import check_camera
from tioc_ros.workflows.rig import rig_settings

FEW_STEPS = Build(speeds_deg_s=(1, 2, 4, 7.5, 11, 22, *[50] * 18), slow_speeds_deg_s=(), vendor=0x0220)
# From Sony's manual for the SRG-120DH, whose lens is the least like the BRC-X400's.
OTHER_LENS = (0, 0x1970, 0x249C, 0x2B5F, 0x3020, 0x33C4, 0x36B7, 0x392F, 0x3B4D, 0x3D1E, 0x3EAD, 0x4000)
SCALE = {"head.counts_per_degree": 51.2}
RIG = matching_head(simulated_head(), "visca+udp://127.0.0.1:9").as_overrides() | {"control.axes": ALL}


def angles_deg(head):
    return [axis.true_state(now_s())[0] for axis in head.axes.values()]


async def hold(stage, duration_s, **wanted_deg):
    for _ in range(round(duration_s / TICK_S)):
        for name, angle_deg in wanted_deg.items():
            stage.command_axis(name, angle_deg)
        await asyncio.sleep(TICK_S)


@pytest.mark.parametrize("seed", [0, 1, 2, 5])
@virtual
async def test_no_command_makes_any_axis_pass_its_limits(seed):
    random = np.random.default_rng(seed)
    build = Build(zoom_counts=OTHER_LENS, slow_speeds_deg_s=()) if seed % 2 else Build()
    limits = {"tilt": (-15, 5, random.uniform(2, 12)), "zoom": (15, random.uniform(45, 68), random.uniform(6, 15))}
    keys = ("min_deg", "max_deg", "max_speed_deg_s")
    given = {f"{name}.{key}": value for name in limits for key, value in zip(keys, limits[name], strict=True)}
    head, states = simulated_head("onvif" if seed == 5 else "visca+udp", build), {name: [] for name in limits}
    async with staged(head, moving=ALL, overrides=given) as stage:
        for _ in range(2 if seed == 5 else 8):
            wanted = {name: random.choice([-1e9, -10, 0, 30, 500, 500, math.nan]) for name in head.axes}
            speed_deg_s = random.normal(0, 50) * random.integers(2)
            for _ in range(random.integers(5, 400)):
                for name, angle_deg in wanted.items():
                    stage.command_axis(name, float(angle_deg), speed_deg_s)
                await asyncio.sleep(TICK_S)
                for name in limits:
                    states[name].append(head.axes[name].true_state(now_s()))
        assert stage.driver.link_losses == 0
    for name, (low_deg, high_deg, top_deg_s) in limits.items():
        angle_deg, speed_deg_s = np.array(states[name]).T
        assert low_deg - 0.2 < angle_deg.min() < angle_deg.max() < high_deg + 0.2
        assert 0 < np.abs(speed_deg_s).max() <= top_deg_s


@pytest.mark.parametrize("speed_deg_s", [1.0, -2.5, 6.0])
@virtual
async def test_a_zoom_follows_the_field_of_view_and_never_turns_back(speed_deg_s):
    async with staged(simulated_head(), moving="zoom") as stage:
        first_deg, fovs_deg = 45 - 15 * np.sign(speed_deg_s), []
        await hold(stage, 8, zoom=first_deg)
        duration_s = 12.5 * math.pi / abs(speed_deg_s)
        for time_s in np.arange(0, duration_s + 4, TICK_S).tolist():
            phase = math.pi * min(time_s / duration_s, 1)
            wanted_deg = first_deg + math.copysign(12.5, speed_deg_s) * (1 - math.cos(phase))
            stage.command_axis("zoom", wanted_deg, speed_deg_s * math.sin(phase))
            fovs_deg.append(stage.head.zoom.true_state(now_s())[0])
            assert abs(fovs_deg[-1] - wanted_deg) < 4.5
            await asyncio.sleep(TICK_S)
        assert (np.diff(fovs_deg) * speed_deg_s).min() >= 0
        assert fovs_deg[-1] == pytest.approx(wanted_deg, abs=1.5)
        assert stage.readings[-1].fov_deg == pytest.approx(fovs_deg[-1], abs=0.05)


@pytest.mark.parametrize(("protocol", "fault"), [("visca+udp", ""), ("onvif", "ignore-zero"), ("onvif", "refuse-stop")])
@pytest.mark.parametrize("name", ["pan", "tilt", "zoom"])
@virtual
async def test_an_axis_whose_commands_cease_stops_while_the_others_go_on(protocol, fault, name):
    async with staged(simulated_head(protocol, faults=fault), moving=ALL) as stage:
        await stage.pan(1.5)
        stopping = stage.moving.pop(name)
        assert stopping.told[-1].speed_deg_s
        await stage.pan(0.35)
        assert (stopping.told[-1].speed_deg_s, stage.all_move) == (0, True)


@pytest.mark.parametrize("name", ["tilt", "zoom"])
@virtual
async def test_a_stuck_reading_allows_little_travel(name):
    async with staged(simulated_head(), moving=name) as stage:
        await stage.pan(1)
        stage.head.faults.add(SimFault.STUCK_READING)
        stuck_deg = stage.head.axes[name].true_state(now_s())[0]
        await stage.follow(lambda t: 12 + 8 * t, 10)
        assert abs(stage.head.axes[name].true_state(now_s())[0] - stuck_deg) < 5
        assert Code.HEAD_STUCK.fault(axis=name) in stage.driver.faults


@virtual
async def test_a_tilt_with_a_wrong_sign_is_given_up_and_the_pan_goes_on():
    async with staged(simulated_head(), moving=ALL, tilt_reversed=True) as stage:
        await hold(stage, 18, pan=0.0, tilt=5.0, zoom=25.0)
        assert "tilt" in stage.fault
        await hold(stage, 3, pan=10.0, tilt=5.0, zoom=25.0)
        assert stage.pan_deg == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize("protocol", ["visca+udp", "onvif"])
@pytest.mark.parametrize("name", ["tilt", "zoom"])
@virtual
async def test_a_person_who_moves_one_axis_has_the_whole_head(protocol, name):
    async with staged(simulated_head(protocol), moving=ALL) as stage:
        axis, stage.moving = stage.head.axes[name], {"pan": stage.head}
        panning = asyncio.ensure_future(stage.pan(7, 3.0))
        await asyncio.sleep(1.5)
        pushed_s = now_s()
        await move_by_hand(axis, 6.0, 2, repeat_s=0.1)
        assert (stage.driver.is_manual, stage.told_deg_s, stage.fault) == (True, 0, "")
        assert stage.told_since(pushed_s + 1) == stage.told_since(pushed_s + 1, axis) == []
        await panning
        assert (stage.driver.is_manual, stage.all_move) == (False, True)
        assert stage.readings[-1][2:] == pytest.approx(angles_deg(stage.head)[1:], abs=0.05)


@pytest.mark.parametrize("protocol", ["visca+udp", "onvif"])
@virtual
async def test_a_camera_without_the_rig_files_zoom_still_pans_and_tilts(protocol):
    head = simulated_head(protocol, axes="pan,tilt")
    async with serving(head) as address:
        stage = Stage(
            head, address, matching_head(simulated_head(protocol), str(address)), Settings.of().limits, "tilt"
        )
        await hold(stage, 4, pan=10.0, tilt=-5.0, zoom=20.0)
        assert angles_deg(head) == pytest.approx([10, -5], abs=0.5)
        assert (stage.driver.faults, stage.readings[-1].fov_deg) == ([Code.AXIS_MISSING.fault(axis="zoom")], None)
        await stage.end()


@pytest.mark.parametrize("protocol", ["visca+udp", "onvif"])
@virtual
async def test_without_the_axes_the_zoom_is_told_nothing_and_neither_is_read(protocol):
    async with staged(simulated_head(protocol)) as stage:
        await stage.pan(1)
    assert (len(stage.head.zoom.told), stage.readings[-1][2:]) == (1, (None, None))


def test_every_node_gets_only_the_axes_and_limits_that_the_head_has():
    given = rig_settings(Settings.of(RIG | {"zoom.max_deg": 120}), None).given
    assert (given["tilt.max_speed_deg_s"], given["zoom.max_deg"]) == (7.3, 70)
    older = {name: value for name, value in RIG.items() if "tilt" not in name and "zoom" not in name}
    assert rig_settings(Settings.of(older), None).control.axes == "pan"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"zoom.max_speed_deg_s": 1}, "slowest zoom"),
        ({"tilt.max_speed_deg_s": 0.2}, "slowest tilt"),
        ({"zoom.min_deg": 80, "zoom.max_deg": 90}, "misses the lens"),
        ({"head.zoom_counts": "0 100"}, "as many"),
        ({"head.zoom_counts": "0 100", "head.zoom_fov_deg": "5 60"}, "must rise"),
        ({"head.tilt_counts_per_degree": None}, "calibrate-rig"),
    ],
)
def test_settings_that_an_axis_cannot_keep_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        driven_axes(Settings.of(RIG | change))


def place(axis, angle):
    """Put a motor somewhere at once, as if by the remote."""
    stops, axis.motor = axis.motor.stops_deg, type(axis.motor)(axis.motor.accel_deg_s2, angle)
    axis.motor.stops_deg = stops


async def assert_drives(head, rig, tilt_deg, fov_deg, fov_share):
    """With the written settings alone, the head takes a true tilt and field of view, and passes the check."""
    async with serving(head) as address:
        settings = Settings.of(rig | {"head.url": str(address)})
        stage = Stage(head, address, settings.head, settings.limits, ALL, settings.given)
        await hold(stage, 10, tilt=tilt_deg - rig["mount.zero_tilt_deg"], zoom=fov_deg)
        assert (stage.fault, stage.driver.is_manual) == ("", False)
        await stage.end()
        found = angles_deg(head)[1:]
        assert found[1] == pytest.approx(fov_deg, rel=fov_share)
        findings = await check_camera(settings)
    assert [text for verdict, text, _ in findings if verdict is not Verdict.OK] == []
    assert sum(text.startswith(("Tilt", "Zoom")) for _, text, _ in findings) == 2
    return found[0]


@pytest.mark.parametrize(("tilt_deg", "zoom_percent"), [(-20, 0), (-8, 100)])
@virtual
async def test_a_sony_that_points_at_the_centre_spot_gets_all_three_axes_unasked(tilt_deg, zoom_percent):
    head = simulated_head()
    place(head.tilt, tilt_deg)
    place(head.zoom, zoom_percent)
    async with serving(head) as address:
        rig = await measure_rig(address, Settings.of())
    assert (rig["control.axes"], rig["tilt.min_deg"]) == ("pan,tilt,zoom", -20)
    assert rig["mount.z_m"] == pytest.approx(22.42 * math.tan(math.radians(-tilt_deg)), abs=0.05)
    assert angles_deg(head)[1] == pytest.approx(tilt_deg, abs=0.5)
    assert (head.tilt.motor.stops_deg, head.slow_mode) == ((-20, 90), False)
    assert await assert_drives(head, rig, -12, 30, 0.04) == pytest.approx(-12, abs=0.3)


@pytest.mark.parametrize(
    ("protocol", "ceiling", "slant_deg"), [("visca+udp", False, 3.0), ("visca+udp", True, -2.0), ("onvif", False, 0.0)]
)
@virtual
async def test_a_person_gives_height_zero_and_lens_by_aiming(protocol, ceiling, slant_deg):
    build = dataclasses.replace(FEW_STEPS, zoom_counts=OTHER_LENS, wide_deg=64)
    head = simulated_head(protocol, build, ceiling=ceiling, latency_s=0.1 if protocol == "onvif" else 0.002)
    sign, zooms, random = -1 if ceiling else 1, iter([80, 0, 20, 42, 60, 72]), np.random.default_rng(0)

    def point_at(landmark):
        x_m, y_m = landmark[0] - 14, landmark[1] + 8
        place(head, sign * math.degrees(math.atan2(x_m, y_m)))
        place(head.tilt, sign * (-math.degrees(math.atan2(4, math.hypot(x_m, y_m))) - slant_deg))

    def ask(task):
        """The spot lies on the horizon, straight ahead."""
        place(head.zoom, next(zooms))
        place(head.tilt, -sign * slant_deg)
        place(head, ("edge" in task) * random.choice([-1, 1]) * head.zoom.true_state(now_s())[0] / 2)

    async with serving(head) as address:
        given = {"mount.x_m": 14.0, "mount.y_m": -8.0, "limits.max_speed_deg_s": 5}
        rig = await measure_rig(address, Settings.of(given), (), point_at, ask)
    assert (rig["mount.z_m"], rig["mount.zero_tilt_deg"]) == pytest.approx((4, slant_deg), abs=0.3)
    assert await assert_drives(head, rig, -12, 30, 0.06) + slant_deg == pytest.approx(-12, abs=0.5)


@pytest.mark.parametrize(("lens", "widest_deg"), [(Build().zoom_counts, 32), (OTHER_LENS, 41)])
@virtual
async def test_the_data_sheets_two_angles_give_a_picture_that_errs_wide(lens, widest_deg):
    build = dataclasses.replace(FEW_STEPS, zoom_counts=lens)
    head, sheet = simulated_head(build=build), {"lens.wide_deg": 70, "lens.tele_deg": build.fov_deg(0x4000)}
    async with serving(head) as address:
        rig = await measure_rig(address, Settings.of(SCALE | sheet))
    await assert_drives(head, rig, -12, 30, 0.4)
    assert 27 < angles_deg(head)[2] < widest_deg


@pytest.mark.parametrize(
    ("axes", "tilt_deg", "found", "causes"),
    [
        ("pan", -10, "pan", ["tilt reading does not follow", "does not report a zoom"]),
        ("pan,tilt,zoom", -10, "pan,tilt", ["--measure-lens"]),
        ("pan,tilt", 0, "pan", ["centre spot"]),
    ],
)
@virtual
async def test_an_axis_that_cannot_be_used_stays_off_and_the_head_still_pans(axes, tilt_deg, found, causes, caplog):
    head = simulated_head(build=FEW_STEPS, axes=axes)
    place(head.tilt, tilt_deg)
    async with serving(head) as address:
        rig = await measure_rig(address, Settings.of(SCALE))
    assert ",".join(driven_axes(Settings.of(rig))) == rig.get("control.axes", "pan") == found
    assert all(cause in caplog.text for cause in causes)
    assert (head.tilt.told[-1].speed_deg_s, head.tilt.motor.stops_deg) == (0, (-20, 90))
