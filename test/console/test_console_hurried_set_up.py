"""The Set-up page in a hurry: refusals, double taps, a reload and a lost connection."""

import os
import signal

import pytest
from console_support import (
    landmark_pixels,
    look,
    nodes_of,
    place_landmark,
    see,
    start_tioc,
    tablet,
    tap,
    wide_camera,
)

from tioc_ros.console.venue import Venue


@pytest.mark.usefixtures("whole_rig")
def test_nothing_that_was_typed_or_tapped_is_lost(browser, ros, tmp_path):
    console, link = start_tioc(ros, "console", tmp_path, "--port", 0)
    with wide_camera() as address, tablet(browser, link) as page:
        page.set_default_timeout(30_000)
        page.locator("#sport .primary").dblclick()
        page.fill("[name=wide]", address.replace("//", "//admin@"))
        page.fill("[name=wide_password]", "hunter2")
        page.locator("#cameras .primary").tap()
        see(page, "Give the PTZ camera's address")
        look(page, "refused")
        page.select_option("[name=kind]", "")
        page.locator("#cameras .primary").dblclick()
        page.locator("[data-do=take_picture]").dblclick()
        for _ in range(7):
            place_landmark(page, landmark_pixels())
        page.reload()
        place_landmark(page, landmark_pixels())
        page.locator("#save-landmarks").dblclick()
        page.locator("#step-landmarks.done summary").tap()
        look(page, "saved")
        tap(page, "See or mend the saved ones")
        see(page, "Do the blue lines")
        os.kill(node := nodes_of(console)["console"], signal.SIGSTOP)
        try:
            see(page, "No connection")
            look(page, "offline")
        finally:
            os.kill(node, signal.SIGCONT)
        see(page, "Save, or tap")
        page.locator("#canvas").dblclick()
        see(page, "seems wrong")
        assert page.get_attribute("#taps", "d").count("M") == 9
    assert Venue(tmp_path).passwords()["TIOC_VIDEO_PASSWORD"] == "hunter2"
