"""Calibration, on heads whose values they are not given."""

import asyncio
import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from node_stage import ServedHead
from rig_support import Stage, simulated_head, virtual

from tioc_ros import progress
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.files.config import read_config, write_config
from tioc_ros.rigs.calibration.landmarks import LandmarkReading, align, find_height
from tioc_ros.rigs.claim import claim_camera
from tioc_ros.rigs.link import DataSheet, now_s
from tioc_ros.rigs.motor import Motor
from tioc_ros.rigs.sim.head import Build, SimFault
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.server import serving
from tioc_ros.settings.camera import Court, Limits
from tioc_ros.settings.head import Head
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.calibrate_rig import calibrate_rig_file, measure_rig
from tioc_ros.workflows.check.finding import Verdict
from tioc_ros.workflows.check.head import check_camera, check_camera_if_free

FEW_STEPS = Build(speeds_deg_s=(2, 5, 10, 22, *[50] * 20), slow_speeds_deg_s=())


def random_head(seed):
    random = np.random.default_rng(seed)
    speeds = random.uniform(0.5, 2) * np.cumprod([1, *random.uniform(1.05, 1.7, 23)])
    nibbles, scale = [((4, 4), 14.4), ((4, 4), 51.2), ((5, 4), -235.9)][seed % 3]
    return simulated_head(
        ["visca+udp", "visca+tcp", "visca+bare-udp", "visca+udp"][seed % 4],
        Build(tuple(speeds), (), scale, nibbles, vendor=0x0220),
        pan_deg=random.uniform(-60, 60),
        delay_s=random.uniform(0.03, 0.4),
        latency_s=random.uniform(0.001, 0.03),
        accel_deg_s2=random.uniform(40, 400),
    )


async def measured(head, overrides=None, **pointing):
    """Return the rig's settings, and the pans that the head went through."""
    pans_deg = []

    async def watch():
        while True:
            pans_deg.append(head.true_state(now_s())[0])
            await asyncio.sleep(0.1)

    watching = asyncio.ensure_future(watch())
    async with serving(head) as address:
        rig = await measure_rig(address, Settings.of({"control.axes": "pan"} | (overrides or {})), **pointing)
    watching.cancel()
    return rig, np.array(pans_deg)


def assert_recovers(rig, head):
    found, truth = Head().overridden(rig), matching_head(head, "")
    speeds_deg_s = found.numbers("speeds_deg_s")
    assert speeds_deg_s == pytest.approx(truth.numbers("speeds_deg_s")[: len(speeds_deg_s)], rel=0.05)
    assert found.delay_s == pytest.approx(truth.delay_s, abs=0.03)
    ramps_s = [min(speeds_deg_s[-1], 20) / one.accel_deg_s2 for one in (found, truth)]
    assert ramps_s[0] == pytest.approx(ramps_s[1], abs=0.03)
    assert found.counts_per_degree == pytest.approx(truth.counts_per_degree, rel=0.005)
    assert (found.slow_mode, found.reversed) == (truth.slow_mode, truth.reversed)
    return speeds_deg_s


@pytest.mark.parametrize("seed", range(8))
@virtual
async def test_an_unknown_head_is_measured_within_a_modest_range(seed):
    head = random_head(seed)
    rig, pans_deg = await measured(head, {"head.counts_per_degree": abs(head.build.counts_per_degree)})
    assert assert_recovers(rig, head)[-1] > 20
    assert np.abs(pans_deg - pans_deg[0]).max() < 31
    assert abs(pans_deg[-1] - pans_deg[0]) < 1
    assert head.told[-1].speed_deg_s == 0
    assert head.motor.stops_deg == (-170, 170)


@virtual
async def test_a_sony_needs_no_scale_and_gets_its_slow_mode_and_limits_that_it_can_keep(tmp_path):
    head = simulated_head(accel_deg_s2=30)
    rig, _ = await measured(head, {"court.length_m": 28.0})
    assert_recovers(rig, head)
    write_config(tmp_path / "rig.yaml", rig)
    saved = read_config(tmp_path / "rig.yaml")
    assert saved["limits.max_speed_deg_s"] == pytest.approx(13.2, rel=0.02)
    assert saved["limits.max_accel_deg_s2"] < 30
    assert (saved["control.delay_s"], saved["court.length_m"]) == (saved["head.delay_s"], 28)
    assert not head.slow_mode


@virtual
async def test_the_whole_table_of_a_quick_motor_is_measured_when_the_limit_asks_for_it():
    head = simulated_head(build=Build(slow_speeds_deg_s=()), accel_deg_s2=600)
    rig, pans_deg = await measured(head, {"limits.max_speed_deg_s": 200})
    assert len(assert_recovers(rig, head)) == 24
    assert np.abs(pans_deg).max() < 32


@virtual
async def test_a_camera_that_seldom_renews_its_reading_is_measured():
    head = simulated_head(build=Build(slow_speeds_deg_s=()), refresh_s=0.21)
    assert_recovers((await measured(head))[0], head)


@virtual
async def test_an_onvif_camera_is_measured():
    head = simulated_head("onvif", latency_s=0.04)
    rig, _ = await measured(head, {"limits.max_speed_deg_s": 5})
    assert_recovers(rig, head)


@virtual
async def test_an_unknown_scale_is_never_guessed():
    head = simulated_head(build=Build(vendor=0x0220))
    with pytest.raises(InputError, match="--counts-per-degree"):
        await measured(head)
    assert not any(one.speed_deg_s for one in head.told)


@virtual
async def test_a_head_beside_its_end_stop_is_not_mismeasured():
    with pytest.raises(InputError, match="limit"):
        await measured(simulated_head(pan_deg=168))


def pointer(head, place_m, zero_bearing_deg):
    """A person who turns the head by hand; its own zero faces `zero_bearing_deg`."""

    def point_at(landmark):
        bearing_deg = np.degrees(np.arctan2(landmark[0] - place_m[0], landmark[1] - place_m[1]))
        pan_deg = (bearing_deg - zero_bearing_deg + 180) % 360 - 180
        head.motor = Motor(head.motor.accel_deg_s2, -pan_deg if head.settings.ceiling else pan_deg)
        head.motor.stops_deg = (-170, 170)

    return point_at


@pytest.mark.parametrize("ceiling", [False, True])
@pytest.mark.parametrize(("place_m", "zero_deg", "scale"), [((9.0, -6.0), 25.0, 14.4), ((20.0, 30.0), 170.0, -80.0)])
@virtual
async def test_two_landmarks_give_zero_sign_and_scale(ceiling, place_m, zero_deg, scale):
    build = Build(FEW_STEPS.speeds_deg_s, (), scale, vendor=0x0220)
    head = simulated_head(build=build, ceiling=ceiling)
    place = {"mount.x_m": place_m[0], "mount.y_m": place_m[1]}
    rig, _ = await measured(head, place, point_at=pointer(head, place_m, zero_deg))
    assert_recovers(rig, head)
    # Drive to a third landmark with the settings alone, and see where the head really faces.
    bearing_deg = np.degrees(np.arctan2(20 - place_m[0], 7 - place_m[1]))
    pan_deg = (bearing_deg - rig["mount.zero_bearing_deg"] + 180) % 360 - 180
    async with serving(head) as address:
        stage = Stage(head, address, Head().overridden(rig), Limits().overridden(rig))
        await stage.follow(lambda t: pan_deg, 14)
        assert (stage.pan_deg + zero_deg - bearing_deg + 180) % 360 - 180 == pytest.approx(0, abs=1)
        await stage.end()


@pytest.mark.parametrize(
    ("true_place_m", "landmarks", "cause"),
    [((14.0, -3.0), (), "counts per degree"), ((14.33, -14.8), [(0, 15), (1, 15)], "apart")],
)
@virtual
async def test_landmarks_that_cannot_be_right_are_refused(true_place_m, landmarks, cause):
    head = simulated_head()
    with pytest.raises(InputError, match=cause):
        await measured(head, landmarks=landmarks, point_at=pointer(head, true_place_m, 0.0))


def told_deg_s(head):
    return max(abs(one.speed_deg_s) for one in head.told)


def travel_deg(head):
    """The furthest that the head has been from where it began."""
    pans_deg = np.array([head.true_state(time_s)[0] for time_s in np.arange(0, now_s() + 1, 0.05)])
    return np.abs(pans_deg - pans_deg[0]).max()


def misreport(head, how):
    """Replace the pan reading by `how(the true pan, the time)`."""
    head.reported_deg = lambda time_s: how(head.motor.state_at(time_s)[0], time_s)


FALSE_READINGS = {
    "zero": lambda pan, t: 0.0,
    "flicker": lambda pan, t: 0.07 * (int(t * 1000) % 7 % 3),
    "noise": lambda pan, t: 50 * np.sin(1e4 * t),
    "clock": lambda pan, t: t,
    "unsigned": lambda pan, t: abs(pan),
    "whole tens": lambda pan, t: round(pan, -1),
}


@pytest.mark.parametrize(("protocol", "name"), [*(("visca+tcp", name) for name in FALSE_READINGS), ("onvif", "zero")])
@virtual
async def test_a_false_reading_ends_calibration_at_a_low_speed_near_the_start(protocol, name):
    head = simulated_head(protocol, latency_s=0.15 if protocol == "onvif" else 0.02)
    misreport(head, FALSE_READINGS[name])
    with pytest.raises(InputError, match="pan reading"):
        await measured(head, {"head.counts_per_degree": 51.2 if protocol != "onvif" else None})
    assert told_deg_s(head) <= 11
    assert travel_deg(head) < 15
    assert head.told[-1].speed_deg_s == 0


@pytest.mark.parametrize("stuck_s", [1, 5.5, 12, 17.3, 19.8, 20.2])
@virtual
async def test_a_reading_that_sticks_later_ends_calibration_within_reach(stuck_s):
    head = simulated_head(build=Build(slow_speeds_deg_s=()))
    asyncio.get_running_loop().call_later(stuck_s, head.faults.add, SimFault.STUCK_READING)
    with pytest.raises(InputError, match="pan reading"):
        await measured(head)
    assert told_deg_s(head) <= 24
    assert travel_deg(head) < 31
    assert len({abs(one.speed_deg_s) for one in head.told if one.time_s > stuck_s} - {0}) <= 3
    assert (head.told[-1].speed_deg_s, head.motor.stops_deg) == (0, (-170, 170))


@pytest.mark.parametrize("refresh_s", [0.9, 2.0])
@virtual
async def test_a_reading_that_is_renewed_too_seldom_is_refused(refresh_s):
    head = simulated_head(refresh_s=refresh_s)
    with pytest.raises(InputError, match="pan reading"):
        await measured(head, {"head.counts_per_degree": 51.2})
    assert told_deg_s(head) < 7


@pytest.mark.parametrize(("protocol", "reports_limits"), [("visca+udp", True), ("visca+udp", False), ("onvif", False)])
@pytest.mark.parametrize("factor", [2, 3.6])
@virtual
async def test_a_scale_given_far_too_large_is_refused_within_reach_and_speed(protocol, reports_limits, factor):
    build = Build(slow_speeds_deg_s=(), counts_per_degree=14.4, vendor=0x0220, reports_limits=reports_limits)
    head = simulated_head(protocol, build, latency_s=0.1)
    with pytest.raises(InputError, match="too large"):
        await measured(head, {"head.counts_per_degree": factor * (1 / 170 if protocol == "onvif" else 14.4)})
    assert told_deg_s(head) < 25
    assert travel_deg(head) < 31


@pytest.mark.parametrize(
    ("true_scale", "overrides", "cause"),
    [(14.4, {}, "--sight"), (235.9, {}, "--sight"), (51.2, {"head.counts_per_degree": 235.9}, "speeds give 51.2")],
)
@virtual
async def test_a_scale_that_the_speeds_refute_is_refused_at_a_crawl(true_scale, overrides, cause):
    head = simulated_head(build=Build(counts_per_degree=true_scale))
    with pytest.raises(InputError, match=cause):
        await measured(head, overrides)
    assert told_deg_s(head) < 3


@virtual
async def test_landmarks_overrule_a_borrowed_model_number():
    head = simulated_head(build=Build(slow_speeds_deg_s=(), counts_per_degree=14.4))
    rig, _ = await measured(head, {"mount.x_m": 14.0, "mount.y_m": -8.0}, point_at=pointer(head, (14, -8), 0.0))
    assert_recovers(rig, head)
    assert told_deg_s(head) == 23


@virtual
async def test_the_tiny_first_steps_of_an_fr7_are_not_taken_for_a_stuck_reading():
    speeds = (0.05, 0.1, 0.2, 0.4, 0.5, 0.8, 1.1, 1.4, 1.9, 2.5, 3.2, 4.0, 5.1, 6.4, 8, 10, 12.5, 15.5, 19.6, 24.2)
    head = simulated_head(build=Build(speeds, (), 235.9, (5, 5)))
    assert len(assert_recovers((await measured(head, {"head.counts_per_degree": 235.9}))[0], head)) == 20


@virtual
async def test_slow_mode_that_is_switched_off_between_runs_is_set_again():
    head = simulated_head()

    def switch_off(stage, done):
        if stage.endswith(" 15") and head.told[-1].speed_deg_s == 0:
            head.slow_mode = False

    with progress.reporting_to(switch_off):
        assert_recovers((await measured(head))[0], head)
    assert told_deg_s(head) < 27


@virtual
async def test_the_stop_does_not_wait_for_a_camera_that_has_fallen_silent():
    head = simulated_head()
    asyncio.get_running_loop().call_later(1.9, head.faults.add, SimFault.SILENT)
    with pytest.raises(OSError, match="switch it off"):
        await measured(head)
    first = next(one for one in head.told if one.speed_deg_s)
    assert next(one for one in head.told if one.time_s > 1.9 and not one.speed_deg_s).time_s < first.time_s + 2.3


@virtual
async def test_the_rigs_pan_limits_lie_within_the_owners():
    head = simulated_head(build=FEW_STEPS)
    head.motor.stops_deg, head.tilt_limits = (-45.5, 170), [-600, None]
    rig, _ = await measured(head, {"head.counts_per_degree": 51.2})
    assert rig["limits.min_pan_deg"] == -45
    assert head.motor.stops_deg == pytest.approx((-45.5, 170), abs=0.02)


@virtual
async def test_landmarks_on_both_sides_of_an_endless_heads_seam(monkeypatch):
    head = simulated_head("onvif", latency_s=0.1)
    misreport(head, lambda pan, t: (pan % 360 - 180) * 170 / 180)
    monkeypatch.setattr("tioc_ros.rigs.sim.onvif._options", lambda _: "")
    place = {"mount.x_m": 14.0, "mount.y_m": -8.0, "limits.max_speed_deg_s": 3}
    rig, _ = await measured(head, place, point_at=pointer(head, (14, -8), 0.0))
    assert rig["head.counts_per_degree"] == pytest.approx(1 / 180, rel=1e-4)
    assert rig["limits.min_pan_deg"] < -50 < 50 < rig["limits.max_pan_deg"]
    assert told_deg_s(head) < 7


@pytest.mark.parametrize(("range_deg", "zero_deg"), [(340, 10), (360, 170), (360, -160), (200, 0), (340, 180)])
@pytest.mark.parametrize("advertised", [None, 1 / 180])
def test_two_landmarks_give_an_onvif_heads_true_scale_or_are_refused(range_deg, zero_deg, advertised):
    viewpoint = Viewpoint.facing_centre(Court(), 14.0, -8.0)
    seen = [
        LandmarkReading(x, 15, ((viewpoint.pan_to(x, 15) + zero_deg + 180) % 360 - 180) * 2 / range_deg)
        for x in (28, 0)
    ]
    sheet = DataSheet(advertised, reading_range=(-1, 1))
    if zero_deg == 180:
        with pytest.raises(InputError, match="long way round"):
            align(viewpoint, seen, None, sheet)
    else:
        assert align(viewpoint, seen, None, sheet).counts_per_degree == pytest.approx(2 / range_deg)


def test_calibration_on_a_thread_reports_progress_and_cancelling_stops_the_head(request, tmp_path):
    served, stages = ServedHead(request, simulated_head()), []

    def listen(stage, done):
        stages.append(stage)
        if served.told_deg_s:
            raise progress.Cancelled

    def work():
        with progress.reporting_to(listen), pytest.raises(progress.Cancelled):
            calibrate_rig_file(str(served.address), tmp_path / "rig.yaml", Settings.of())

    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()
    assert [stage for stage, _ in itertools.groupby(stages)][-1] == "Turning the head at speed step 1"
    assert (served.told_deg_s, list(tmp_path.iterdir())) == (0, [])


@pytest.mark.parametrize("stuck_s", [0, 1, 3, 6])
@pytest.mark.parametrize("has_slow_table_in_fast_mode", [False, True])
@virtual
async def test_the_check_stays_slow_and_near_whatever_the_reading_and_the_file(stuck_s, has_slow_table_in_fast_mode):
    head = simulated_head(pan_deg=40)
    asyncio.get_running_loop().call_later(stuck_s, head.faults.add, SimFault.STUCK_READING)
    async with serving(head) as address:
        rig = matching_head(head, str(address)).as_overrides() | {"head.slow_mode": not has_slow_table_in_fast_mode}
        findings = await check_camera(Settings.of(rig))
    assert Verdict.FAIL in [finding.verdict for finding in findings]
    assert told_deg_s(head) < 5
    assert travel_deg(head) < 7


@virtual
async def test_a_camera_with_no_limit_inquiry_keeps_its_owners_limits_and_the_check_says_so():
    head = simulated_head(build=Build(slow_speeds_deg_s=(), reports_limits=False))
    head.motor.stops_deg = (-60, 70)
    rig, _ = await measured(head, {"limits.max_speed_deg_s": 5})
    async with serving(head) as address:
        findings = await check_camera(Settings.of(rig | {"head.url": str(address)}))
    assert [one.fault for one in findings if one.verdict is not Verdict.OK] == [Code.HEAD_UNFENCED.fault(axes="pan")]
    assert (head.motor.stops_deg, head.tilt_limits) == ((-60, 70), [None, None])


def test_careless_aim_does_not_turn_the_tilt_upside_down():
    seen = [LandmarkReading(x_m, y_m, 0, tilt) for x_m, y_m, tilt in ((0, 15, -10), (28, 15, -10), (14, 7.5, -9))]
    with pytest.raises(InputError, match="further down"):
        find_height(Viewpoint.facing_centre(Court(), 14, -15), seen, None, 1.0, 0.0)


def test_the_landmarks_are_those_of_the_points_court(tmp_path, request):
    points, asked = tmp_path / "points.csv", []
    points.write_text("u_px,v_px,x_m,y_m,sport\n1,2,3,4,futsal\n")

    def point_at(landmark):
        asked.append(landmark)
        raise KeyboardInterrupt

    url = str(ServedHead(request, simulated_head()).address)
    with pytest.raises(KeyboardInterrupt):
        calibrate_rig_file(url, tmp_path / "rig.yaml", Settings.of({"video.points": str(points)}), point_at=point_at)
    assert asked == [(0, 20)]


@virtual
async def test_the_check_leaves_a_camera_that_is_in_use_alone():
    head = simulated_head()
    async with serving(head) as address:
        with closing(claim_camera(address, "a driver")):
            (finding,) = check_camera_if_free(Settings.of(matching_head(head, str(address)).as_overrides()))
    assert (finding.verdict, "a driver" in finding.text, len(head.told)) == (Verdict.WARN, True, 1)
