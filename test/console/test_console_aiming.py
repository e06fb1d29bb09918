import asyncio
import base64
import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from rigs.virtual_time import run_in_virtual_time

from tioc_ros.console.aiming import Aiming
from tioc_ros.faults import Code
from tioc_ros.rigs.link import LinkError
from tioc_ros.rigs.sim.head import SimFault, SimulatedHead
from tioc_ros.rigs.sim.server import serving
from tioc_ros.settings import head, vision
from tioc_ros.settings.resolved import Settings


@pytest.mark.parametrize(("own_password", "login"), [("", b""), ("of-the-head", b"admin:of-the-head")])
def test_the_heads_picture_is_never_asked_for_with_the_wide_cameras_password(monkeypatch, own_password, login):
    monkeypatch.setenv(vision.PASSWORD_VARIABLE, "of-the-wide-camera")
    monkeypatch.setenv(head.PASSWORD_VARIABLE, "of-the-motors")
    monkeypatch.setenv(head.PICTURE_PASSWORD_VARIABLE, own_password)
    logins = queue.Queue()

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.put(base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")))
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Refusing) as camera:
        threading.Thread(target=camera.serve_forever, daemon=True).start()
        picture = f"http://admin@127.0.0.1:{camera.server_port}/video"
        aiming = Aiming(SimpleNamespace(instant_actions={}), None)
        with aiming._pictures(Settings.of({"head.picture": picture, "head.url": "onvif://admin@localhost"})):
            assert {logins.get(timeout=30) for _ in range(2)} | {b""} == {login, b""}
        camera.shutdown()


@pytest.mark.parametrize("is_cut_off", [False, True])
def test_aiming_ends_with_a_stop_or_says_that_the_head_may_still_turn(tmp_path, monkeypatch, is_cut_off):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr("tioc_ros.console.aiming.SILENCE_S", 600.0)
    camera, aiming = SimulatedHead(head.HeadSimulation()), Aiming(SimpleNamespace(instant_actions={}), None)
    own_limits_deg = camera.motor.stops_deg

    async def aim():
        async with serving(camera) as address:
            aiming.nudge(1.0, 0.0)
            steering = asyncio.ensure_future(aiming._steer(address))
            await asyncio.sleep(3)
            assert camera.told[-1].speed_deg_s > 0 and camera.motor.stops_deg != own_limits_deg
            camera.faults = {SimFault.UNPLUGGED} if is_cut_off else set()
            aiming.confirm()
            await steering

    if is_cut_off:
        with pytest.raises(LinkError) as raised:
            run_in_virtual_time(aim())
        assert raised.value.fault.code is Code.HEAD_NOT_STOPPED
    else:
        run_in_virtual_time(aim())
        assert camera.told[-1].speed_deg_s == 0 and camera.motor.stops_deg == own_limits_deg
