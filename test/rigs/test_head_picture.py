"""The head's picture as a setting, and the simulated head's."""

import asyncio
import time

import numpy as np
import pytest
from rig_support import simulated_head

from tioc_ros.errors import InputError
from tioc_ros.node_processes import without_secrets
from tioc_ros.rigs.sim.picture import SimulatedPicture
from tioc_ros.rigs.sim.server import picture_url
from tioc_ros.settings.camera import Court
from tioc_ros.settings.head import Head
from tioc_ros.settings.passwords import with_password
from tioc_ros.video.live import snapshot


def test_each_cameras_path_is_hidden_apart(monkeypatch):
    addresses = {"video.source": "rtsp://wide/0aZ9", "head.picture": "rtsp://head/7xQ1"}
    shown, hidden = without_secrets(addresses)
    assert "0aZ9" not in str(shown) and "7xQ1" not in str(shown)
    for variable, path in hidden.items():
        monkeypatch.setenv(variable, path)
    assert {name: with_password(address, "UNSET") for name, address in shown.items()} == addresses
    with pytest.raises(InputError, match="TIOC_PICTURE_PASSWORD"):
        Head(picture="rtsp://admin:secret@head/1")


@pytest.mark.parametrize(
    ("host", "own", "login"), [("head:554", "", "admin:heads"), ("head", "own", "admin:own"), ("other", "", "admin")]
)
def test_the_heads_password_goes_only_to_its_own_host(monkeypatch, host, own, login):
    monkeypatch.setenv("TIOC_HEAD_PASSWORD", "heads")
    monkeypatch.setenv("TIOC_PICTURE_PASSWORD", own)
    head = Head(url="onvif://admin@head:80", picture=f"rtsp://admin@{host}/1")
    assert with_password(head.picture, head.picture_password_variable) == f"rtsp://{login}@{host}/1"


def test_the_picture_is_late_and_hangs_with_the_head():
    upright, hanging = (SimulatedPicture(simulated_head(ceiling=ceiling), Court()) for ceiling in (False, True))
    assert np.array_equal(upright.sent_at(5.0), hanging.sent_at(5.0)[::-1, ::-1])
    head = simulated_head(delay_s=0.0, jitter_s=0.0, picture_delay_s=1.0)
    head.turn(3.0, 10.0)
    turning, still = SimulatedPicture(head, Court()), SimulatedPicture(simulated_head(picture_delay_s=1.0), Court())
    assert np.array_equal(turning.sent_at(4.0), still.sent_at(4.0))
    assert np.abs(turning.sent_at(4.3).astype(int) - still.sent_at(4.3)).mean() > 5


def test_the_picture_is_served_as_a_camera_would():
    async def served():
        picture = SimulatedPicture(simulated_head(x_m=9.0), Court())
        async with await picture.serve(0) as server:
            got = await asyncio.to_thread(snapshot, picture_url(server.sockets[0].getsockname()[1]))
        return got, picture.sent_at(time.monotonic())

    got, drawn = asyncio.run(served())
    assert np.median(np.abs(got.astype(int) - drawn)) < 5
