"""The faults that plague other trackers, and every way of stopping that needs no ROS. Real sockets, virtual time."""

import asyncio
import math

import numpy as np
import pytest
from rig_support import ALL, EVERY_AXIS, GAINS, VISCA, move_by_hand, simulated_head, staged, virtual

from tioc_ros.faults import Code
from tioc_ros.rigs.link import now_s
from tioc_ros.rigs.sim.head import Build, SimFault
from tioc_ros.rigs.sim.server import free_port
from tioc_ros.rigs.visca import channel
from tioc_ros.settings.camera import Limits


def sweep(t):
    return 12 * (1 - math.cos(0.8 * t))


async def assert_tracks(stage, tolerance_deg=1.0):
    start_deg = stage.pan_deg
    errors_deg, _ = await stage.follow(lambda t: start_deg + sweep(t), 4)
    # A zoom has few steps and a wide dead band.
    assert np.abs(errors_deg).max() < tolerance_deg * (
        6 if [*stage.moving] == ["zoom"] else 1 / GAINS[next(iter(stage.moving))]
    )


@pytest.mark.parametrize(("protocol", "moving"), EVERY_AXIS)
@virtual
async def test_stale_commands_stop_the_head_and_fresh_ones_restart_it(protocol, moving):
    async with staged(simulated_head(protocol), moving=moving) as stage:
        await stage.pan(1)
        assert stage.all_move
        last_command_s = now_s()
        await asyncio.sleep(2)
        assert stage.stopped_after_s(last_command_s) < 0.35
        await assert_tracks(stage)


@pytest.mark.parametrize(("protocol", "moving"), EVERY_AXIS)
@virtual
async def test_ending_the_driver_stops_the_head_and_gives_it_back(protocol, moving):
    async with staged(simulated_head(protocol), moving=moving) as stage:
        await stage.pan(1)
        end_s = now_s()
        await stage.end()
        assert stage.stopped_after_s(end_s) < 0.05
        assert not stage.head.slow_mode
        assert (stage.head.motor.stops_deg, stage.head.tilt.motor.stops_deg) == ((-170, 170), (-20, 90))


@pytest.mark.parametrize(("protocol", "moving"), EVERY_AXIS)
@virtual
async def test_a_camera_that_falls_silent_is_told_to_stop_again_and_again(protocol, moving):
    async with staged(simulated_head(protocol), moving=moving) as stage:
        await stage.pan(1)
        stage.head.faults.add(SimFault.SILENT)
        silent_s = now_s()
        await stage.pan(3)
        assert stage.stopped_after_s(silent_s) < 0.5
        assert all(len(stage.told_since(silent_s + 1, axis)) >= 3 for axis in stage.moving.values())
        assert "no answer" in stage.fault
        assert stage.driver.faults[0].code is Code.HEAD_UNREACHABLE
        stage.head.faults.clear()
        await stage.until_connected()
        await assert_tracks(stage)


@pytest.mark.parametrize(("protocol", "moving"), EVERY_AXIS)
@virtual
async def test_after_a_link_drops_in_mid_pan_a_stop_comes_first(protocol, moving):
    async with staged(simulated_head(protocol, faults="ignore-timeout"), moving=moving) as stage:
        await stage.pan(1)
        stage.head.faults.add(SimFault.UNPLUGGED)
        await stage.pan(2)
        assert stage.all_move
        stage.head.faults.remove(SimFault.UNPLUGGED)
        back_s = now_s()
        await stage.pan(2)
        assert stage.stop_came_first_after_s(back_s) < 0.55
        assert stage.all_move


@pytest.mark.parametrize("fault", ["ignore-timeout", "refuse-timeout", "refuse-stop", "ignore-zero"])
@pytest.mark.parametrize("moving", ["pan", ALL])
@virtual
async def test_an_onvif_camera_stops_whichever_form_it_ignores_or_refuses(fault, moving):
    async with staged(simulated_head("onvif", faults=fault), moving=moving) as stage:
        await stage.pan(1.5)
        assert stage.all_move
        last_command_s = now_s()
        await asyncio.sleep(1)
        assert stage.stopped_after_s(last_command_s) < 0.35
        assert stage.driver.link_losses == 0
        assert stage.driver.unfenced_axes == moving.split()[:2] * (fault == "refuse-timeout")


@pytest.mark.parametrize("moving", ["pan", ALL])
@virtual
async def test_a_half_open_tcp_connection_is_noticed_and_reopened(moving):
    async with staged(simulated_head("visca+tcp"), moving=moving) as stage:
        await stage.pan(1)
        stage.head.faults.add(SimFault.HALF_OPEN)
        deaf_s = now_s()
        await stage.pan(3)
        assert stage.stop_came_first_after_s(deaf_s + 0.01) < 0.8
        assert (stage.driver.link_losses, stage.fault) == (1, "")
        assert stage.all_move


@pytest.mark.parametrize("fault", ["sequence-one", "reply-port", "busy"])
@pytest.mark.parametrize("moving", ["pan", ALL])
@virtual
async def test_odd_replies_are_understood(fault, moving, monkeypatch):
    monkeypatch.setattr(channel, "SONY_REPLY_PORT", free_port("udp"))
    async with staged(simulated_head(faults=fault), moving=moving) as stage:
        await assert_tracks(stage)
        assert stage.driver.link_losses == 0


@pytest.mark.parametrize("protocol", ["visca+udp", "visca+bare-udp"])
@pytest.mark.parametrize("moving", ["pan", ALL])
@virtual
async def test_lost_packets_are_sent_again(protocol, moving):
    async with staged(simulated_head(protocol), moving=moving) as stage:
        stage.head.faults.add(SimFault.LOSSY)
        errors_deg, _ = await stage.follow(sweep, 30)
        print(f"median {np.median(np.abs(errors_deg)):.2f} deg, most {np.abs(errors_deg).max():.2f}")
        assert np.median(np.abs(errors_deg)) < 0.6
        # A false takeover, or a reconnection, would leave it further behind than this.
        assert np.abs(errors_deg).max() < 2
        await asyncio.sleep(1.5)
        assert stage.all_rest


@pytest.mark.parametrize("protocol", VISCA)
@pytest.mark.parametrize("stall_s", [0.1, 0.6, 1.5])
@virtual
async def test_a_camera_that_stalls_while_it_is_set_up_loses_no_axis_and_no_limit(protocol, stall_s):
    for on_time_count in range(7, 60, 14):
        head = simulated_head(protocol)
        head.motor.stops_deg = (-170, 80)
        stalls_s, on_time = iter([0.0] * on_time_count + [stall_s]), head.handled_s
        head.handled_s = lambda sent_s, stalls_s=stalls_s, on_time=on_time: on_time(sent_s + next(stalls_s, 0.0))
        async with staged(head, moving="tilt") as stage:
            assert ([*stage.driver.axes], stage.driver.unfenced_axes) == (ALL.split(), [])
            assert head.motor.stops_deg + head.tilt.motor.stops_deg == pytest.approx((-92, 80, -20, 62), abs=0.02)
            assert [stage.driver.axes[name].servo.limits[1:3] for name in ("pan", "tilt")] == [(-90, 80), (-20, 60)]
            head.handled_s = on_time
        assert head.motor.stops_deg + head.tilt.motor.stops_deg == (-170, 80, -20, 90)


@pytest.mark.parametrize("protocol", VISCA)
@pytest.mark.parametrize(("nibbles", "scale"), [((4, 4), 51.2), ((5, 4), -235.9), ((5, 5), 235.9)])
@virtual
async def test_negative_positions_are_read_right(protocol, nibbles, scale):
    head = simulated_head(protocol, Build(counts_per_degree=scale, nibbles=nibbles), pan_deg=-12.5)
    async with staged(head) as stage:
        assert stage.readings[-1].pan_deg == pytest.approx(-12.5, abs=0.02)
        assert not stage.driver.unfenced_axes
        await assert_tracks(stage)
        assert stage.readings[-1].pan_deg > 10


@pytest.mark.parametrize("protocol", ["visca+udp", "onvif"])
@pytest.mark.parametrize("moving", ["pan", "tilt"])
@virtual
async def test_a_ceiling_mount_turns_the_right_way(protocol, moving):
    async with staged(simulated_head(protocol, ceiling=True), moving=moving) as stage:
        await assert_tracks(stage)


@pytest.mark.parametrize("moving", ["pan", ALL])
@virtual
async def test_the_login_recovers_when_a_reboot_resets_the_cameras_clock(moving):
    async with staged(simulated_head("onvif"), password="s3cret", moving=moving) as stage:
        await stage.pan(1)
        stage.head.faults.add(SimFault.CLOCK_RESET)
        reset_s = now_s()
        await stage.pan(2)
        assert stage.stop_came_first_after_s(reset_s + 0.01) < 0.5
        assert (stage.driver.link_losses, stage.fault) == (1, "")
        assert stage.all_move


@pytest.mark.parametrize(("protocol", "moving"), EVERY_AXIS)
@virtual
async def test_a_slow_camera_gets_no_backlog(protocol, moving):
    async with staged(simulated_head(protocol, faults="slow"), delay_s=0.27, moving=moving) as stage:
        errors_deg, _ = await stage.follow(sweep, 10)
        assert np.abs(errors_deg).max() < (2 if moving == "pan" else 4)
        assert stage.all_move
        last_command_s = now_s()
        await asyncio.sleep(2)
        # One request under way, then the stop itself, after the watchdog's time.
        assert stage.stopped_after_s(last_command_s) < 0.55 + 0.12 * ("zoom" in moving)
        assert stage.driver.link_losses == 0


@pytest.mark.parametrize(("protocol", "moving"), EVERY_AXIS)
@virtual
async def test_a_head_that_is_cut_off_stops_by_itself(protocol, moving):
    limits = Limits(min_pan_deg=-30, max_pan_deg=25)
    async with staged(simulated_head(protocol), limits, moving=moving, overrides={"tilt.max_deg": 5}) as stage:
        await stage.pan(1)
        stage.head.faults.add(SimFault.UNPLUGGED)
        await asyncio.sleep(20)
        # Only the end of its lens stops a VISCA zoom.
        bounds_deg = {"pan": (8, 27.1), "tilt": (-6, 7.1), "zoom": (27, 36 if protocol == "onvif" else 70.1)}
        for name, axis in stage.moving.items():
            angle_deg, speed_deg_s = axis.true_state(now_s())
            assert (speed_deg_s, bounds_deg[name][0] < angle_deg < bounds_deg[name][1]) == (0, True)


@pytest.mark.parametrize("speed_deg_s", [0.0, 6.5, 13.0])
@virtual
async def test_slow_mode_that_is_switched_off_is_set_again_before_the_next_speed(speed_deg_s):
    async with staged(simulated_head()) as stage:
        await stage.pan(1.5, speed_deg_s)
        stage.head.faults.add(SimFault.SLOW_MODE_OFF)
        errors_deg, _ = await stage.pan(3, 6.5)
        assert max(abs(one.speed_deg_s) for one in stage.head.told) <= 13.2
        assert abs(errors_deg[-1]) < 0.4


@pytest.mark.parametrize("protocol", ["visca+tcp", "onvif"])
@pytest.mark.parametrize("speed_deg_s", [1.5, -11.0])
@virtual
async def test_a_reading_that_sticks_allows_little_travel_and_the_head_recovers_with_it(protocol, speed_deg_s):
    async with staged(simulated_head(protocol)) as stage:
        await stage.pan(2, speed_deg_s)
        stage.head.faults.add(SimFault.STUCK_READING)
        stuck_deg, stuck_s = stage.pan_deg, now_s()
        for faults in ({SimFault.SILENT}, set(), {SimFault.SILENT}, set()):
            await stage.pan(8, speed_deg_s)
            stage.head.faults = faults | {SimFault.STUCK_READING}
            assert abs(stage.pan_deg - stuck_deg) < 3 + abs(speed_deg_s)
        assert max(abs(one.speed_deg_s) for one in stage.told_since(stuck_s)) < abs(speed_deg_s) + 1
        await stage.pan(2, speed_deg_s)
        assert "reading does not change" in stage.fault
        stage.head.faults.clear()
        await stage.until_connected()
        await assert_tracks(stage)


@virtual
async def test_the_head_rests_at_the_owners_own_limit():
    head = simulated_head()
    head.motor.stops_deg = (-90, 5)
    async with staged(head) as stage:
        _, speeds_deg_s = await stage.follow(lambda t: 20.0, 8)
        assert (speeds_deg_s[240:].any(), stage.fault, round(stage.pan_deg)) == (False, "", 5)


@virtual
async def test_a_head_that_meets_an_obstacle_comes_back_from_it():
    async with staged(simulated_head()) as stage:
        stage.head.motor.stops_deg = (-90, 5)
        await stage.follow(lambda t: 20.0, 2)
        assert (stage.told_deg_s, "reading does not change" in stage.fault) == (0, True)
        errors_deg, _ = await stage.follow(lambda t: -10.0, 7)
        assert (abs(errors_deg[-1]) < 0.4, stage.fault) == (True, "")


@virtual
async def test_a_wrong_sign_stops_the_head_rather_than_chasing():
    async with staged(simulated_head(), reversed=True) as stage:
        await stage.follow(lambda t: 5.0, 60)
        assert abs(stage.pan_deg) < 30
        assert "does not move as it is told" in stage.fault


@virtual
async def test_a_slow_table_is_never_used_on_a_camera_without_the_mode():
    head = simulated_head(build=Build(slow_speeds_deg_s=()))
    with pytest.raises(AssertionError, match="slow mode"):
        async with staged(head, slow_mode=True):
            pass
    assert not any(one.speed_deg_s for one in head.told)


@virtual
async def test_a_pan_limit_beyond_the_heads_reach_spoils_no_other():
    async with staged(simulated_head(), Limits(min_pan_deg=-50, max_pan_deg=175), moving="tilt") as stage:
        stops_deg = stage.head.motor.stops_deg + stage.head.tilt.motor.stops_deg
        assert (stops_deg, stage.driver.unfenced_axes) == (pytest.approx((-52, 170, -20, 62), abs=0.02), ["pan"])


@virtual
async def test_the_owners_limits_are_given_back():
    head = simulated_head()
    head.motor.stops_deg = (-100, 92)
    async with staged(head):
        assert head.motor.stops_deg == pytest.approx((-92, 92), abs=0.02)
    assert head.motor.stops_deg == pytest.approx((-100, 92), abs=0.02)


@virtual
async def test_an_idle_driver_leaves_the_remote_alone_with_its_usual_speeds():
    async with staged(simulated_head()) as stage:
        start_s = now_s()
        await move_by_hand(stage.head, 10.0, 2)
        assert stage.readings[-1].pan_deg > 15
        assert (stage.told_since(start_s), stage.head.slow_mode) == ([], False)


@pytest.mark.parametrize(("protocol", "moving"), [*((one, "pan") for one in VISCA), ("visca+udp", ALL), ("onvif", ALL)])
@virtual
async def test_after_any_run_of_faults_the_head_stops_and_then_works(protocol, moving):
    random = np.random.default_rng(0)
    # A camera that honours neither form of stop cannot be stopped by anyone.
    faults = [one for one in SimFault if one not in (SimFault.IGNORE_ZERO, SimFault.REPLY_PORT)][:11]
    async with staged(simulated_head(protocol), password="s3cret", moving=moving) as stage:
        for _ in range(20):
            stage.head.faults = {one for one in faults if random.random() < 0.15}
            await stage.pan(random.uniform(0.05, 1.5), -math.copysign(random.uniform(0, 15), stage.pan_deg))
            await asyncio.sleep(random.choice([0, 0, 0.4]))
        stage.head.faults = set()
        await asyncio.sleep(3)
        assert stage.all_rest
        assert max(abs(one.speed_deg_s) for one in stage.head.told) <= 20
        assert max(abs(one.speed_deg_s) for one in stage.head.tilt.told) <= 8
        await stage.until_connected()
        await assert_tracks(stage)
