"""A venue's console starts before its cameras do, as after a power cut. The cameras are stand-ins on loopback."""

import asyncio
import math

import aiohttp
import pytest
from console_support import start_tioc, wide_camera
from rigs.virtual_time import run_in_virtual_time

from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.console import simulated
from tioc_ros.console.venue import Venue
from tioc_ros.files.points import write_points
from tioc_ros.rigs.motor import Motor
from tioc_ros.rigs.sim.head import END_STOP_DEG, TILT_RANGE_DEG, SimulatedHead
from tioc_ros.rigs.sim.server import free_port, serving
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.calibrate_rig import measure_rig


async def calibrated(settings):
    """Return what the set-up's calibration of all three axes writes, from someone who aims exactly."""
    head, stand = SimulatedHead(settings.sim), Viewpoint.of(settings.court)

    def point_at(landmark):
        tilt_deg = -math.degrees(math.atan2(stand.z_m, math.dist(landmark, (stand.x_m, stand.y_m))))
        head.motor = Motor(head.motor.accel_deg_s2, float(stand.pan_to(*landmark)))
        head.tilt.motor = Motor(head.tilt.motor.accel_deg_s2, tilt_deg)
        head.motor.stops_deg, head.tilt.motor.stops_deg = (-END_STOP_DEG, END_STOP_DEG), TILT_RANGE_DEG

    async with serving(head) as address:
        return await measure_rig(address, settings, point_at=point_at)


def wait_for_light(link, level, words=""):
    seen = ["", ""]

    async def listen():
        async with aiohttp.ClientSession() as client, client.ws_connect(f"{link}socket") as socket:
            while seen[0] != level or words not in seen[1]:
                seen[:] = (await socket.receive_json()).get("health", seen)

    try:
        asyncio.run(asyncio.wait_for(listen(), 180))
    except asyncio.TimeoutError:
        raise AssertionError(f"the light stays at {seen}") from None


@pytest.mark.usefixtures("whole_rig")
def test_a_calibrated_rig_films_again_once_the_cameras_are_up_and_its_light_turns_green(ros, tmp_path):
    from sensor_msgs.msg import JointState

    from tioc_ros.nodes.messages import joint_from

    venue, rig, port = Venue(tmp_path), Settings.of({"sim.port": free_port("udp")}), free_port("tcp")
    rig = Settings.of(run_in_virtual_time(calibrated(rig)))
    assert rig.control.axis_names == ("pan", "tilt", "zoom")
    venue.choose(sport="basketball", filming="file")
    write_points(venue.path("points.csv"), simulated.gym(Court()).points())
    venue.write_settings({**rig.given, "video.source": f"http://127.0.0.1:{port}/wide", "video.points": "points.csv"})
    console, link = start_tioc(ros, "console", tmp_path, "--port", 0)
    wait_for_light(link, "bad", "No picture comes from the wide camera")
    second = ros.start_command(console.args)
    assert second.exit_code() == 1 and "is in use by tioc console" in second.output
    with wide_camera(port):
        wait_for_light(link, "bad", "The PTZ camera cannot be reached")
        truth = ros.collect(JointState, "sim/joint_states")
        ros.start("sim_head", {"sim.port": rig.sim.port})
        ros.wait_for(lambda: truth and abs(joint_from(truth[-1], "pan")[0]) > 3, "the head to follow the play")
        ros.wait_for(lambda: any(film.stat().st_size for film in tmp_path.glob("films/*.mp4")), "a new film")
        wait_for_light(link, "good")
        assert console.stop() == 0
