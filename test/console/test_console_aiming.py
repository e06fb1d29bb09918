import base64
import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from tioc_ros.console.aiming import Aiming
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
