"""A console in a process of its own, and a tablet that looks at it."""

import os
import re
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from browser_support import CUT_OFF

from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.console import simulated
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import jpeg_bytes
from tioc_ros.vision.markings import court_landmarks_m

PHONE, TABLET = {"width": 360, "height": 740}, {"width": 1024, "height": 768}
PATIENCE_MS = 120_000


def start_tioc(ros, *words):
    """Return the process, and the address that it prints."""
    process = ros.start_command([sys.executable, "-m", "tioc_ros", *map(str, words)], "tioc")
    found = ros.wait_for(lambda: re.search(r"Open (http\S+)\n", process.output) or process.poll(), "the address")
    assert process.poll() is None, process.output
    return process, found[1]


class _Mjpeg(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=next")
        self.end_headers()
        with suppress(OSError):
            for frame in simulated.gym(Court()).frames(simulate_play(0, 200, 10.0)):
                jpeg = jpeg_bytes(frame.picture, 90)
                self.wfile.write(
                    b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                )
                time.sleep(0.08)


@contextmanager
def wide_camera(port=0):
    """Yield the address of a stand-in for a network camera, on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", port), _Mjpeg) as camera:
        threading.Thread(target=camera.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{camera.server_port}/wide"
        camera.shutdown()


def nodes_of(process):
    """Return the pids of a console's nodes, by executable."""
    found = {}
    for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
        if name := re.search(rb"tioc_ros\.nodes\.(\w+)", Path(f"/proc/{pid}/cmdline").read_bytes()):
            found[name[1].decode()] = int(pid)
    return found


@contextmanager
def tablet(browser, link, viewport=PHONE):
    """Yield a page, which must log nothing."""
    page, messages = browser.new_page(viewport=viewport, has_touch=True), []
    page.set_default_timeout(PATIENCE_MS)
    # Chromium's password manager gives hints, at the level "verbose", about any form that is no log-in.
    page.on("console", lambda message: message.type == "verbose" or messages.append(message.text))
    for event in ("pageerror", "dialog"):
        page.on(event, lambda message: messages.append(str(message)))
    page.goto(link)
    try:
        yield page
    finally:
        page.close()
    assert not messages, messages


def look(page, name):
    """Check that nothing is cut off or too small to tap. With TIOC_SCREENS set, save pictures in that folder."""
    own = page.viewport_size
    for width, viewport in (("tablet", TABLET), ("phone", PHONE)):
        page.set_viewport_size(viewport)
        assert not (cut := page.evaluate(CUT_OFF)), cut
        heights = page.eval_on_selector_all("button, input, select", "all => all.map((one) => one.offsetHeight)")
        assert min(filter(None, heights), default=44) >= 44
        for scheme in ("dark", "light") if "TIOC_SCREENS" in os.environ else ():
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(os.environ["TIOC_SCREENS"], f"{name}-{width}-{scheme}.png"), full_page=True)
    page.set_viewport_size(own)


def tap(page, name):
    page.get_by_role("button", name=name, exact=True).filter(visible=True).tap()


def see(page, text):
    page.get_by_text(text).filter(visible=True).first.wait_for()


def place_landmark(page, pixels, miss_px=0):
    """Press near the landmark that is asked for, and slide onto it under the magnifier. Return its name."""
    page.wait_for_function("() => document.getElementById('still').naturalWidth")
    prompt, box = page.inner_text("#prompt"), page.locator("#still").bounding_box()
    page.wait_for_timeout(360)  # A quicker tap nearby counts as half of a double tap.
    page.locator(".shield").last.wait_for(state="detached")
    taps = page.get_attribute("#taps", "d")
    name = prompt.partition("ap the ")[2]
    scale = box["width"] / page.eval_on_selector("#still", "one => one.naturalWidth")
    u_px, v_px = pixels[name]
    x, y = box["x"] + (u_px + 0.5 + miss_px) * scale, box["y"] + (v_px + 0.5) * scale
    page.mouse.move(x - 2, y - 2)
    page.mouse.down()
    page.mouse.move(x + 6, y + 6)
    assert page.is_visible("#magnifier")
    page.mouse.up()
    page.wait_for_function("old => document.getElementById('taps').getAttribute('d') !== old", arg=taps)
    return name


def landmark_pixels():
    return dict(zip(court_landmarks_m(Court()), simulated.gym(Court()).points().pixels.tolist(), strict=True))


@contextmanager
def holding(page, arrow):
    page.get_by_role("button", name=arrow, exact=True).filter(visible=True).hover()
    page.mouse.down()
    yield
    page.mouse.up()
