"""A small simulated gym, an independent camera model, and a camera that speaks RTSP on loopback."""

import base64
import re
import socket
import struct
import threading
import time
from contextlib import suppress
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from tioc_ros.settings.camera import Court
from tioc_ros.settings.vision import Detector
from tioc_ros.video.decoding import Capture
from tioc_ros.video.picture import Size
from tioc_ros.vision.simulated_gym import Gym, wide_view
from tioc_ros.vision.wide_camera import WideCamera

SIZE = Size(960, 540)
NOBODY = np.empty((0, 2))
cv2.setNumThreads(1)


@cache
def gym():
    return Gym(wide_view(Court(), SIZE), Court(), seed=7)


class Pipeline(WideCamera):
    """Locates and searches a picture in one call."""

    def see(self, picture, time_s):
        self.frame = self.locate(Capture.of(time_s, picture))
        return self.detect(self.frame)


def pipeline(**settings):
    return Pipeline(gym().points(), SIZE, Court(), Detector(**settings))


def slid(picture, right_px, down_px, roll_deg=0.0):
    move = cv2.getRotationMatrix2D(Size.of(picture).centre_px.tolist(), roll_deg, 1)
    move[:, 2] += right_px, down_px
    return cv2.warpAffine(picture, move, Size.of(picture), borderMode=cv2.BORDER_REFLECT)


def matched(people, truth_m, within_m=1.0):
    near = cdist(people[:, :2], truth_m) <= within_m
    return int(near[linear_sum_assignment(near, maximize=True)].sum())


def opencv_pixels(places_m, position_m, target_m, focal_px, size, distortion=(0, 0, 0, 0)):
    """Project (points, 3) by OpenCV's own camera model, whose distortion is Brown's and not ours."""
    forward = np.subtract(target_m, position_m) / np.linalg.norm(np.subtract(target_m, position_m))
    right = np.cross(forward, (0, 0, 1)) / np.hypot(*forward[:2])
    rotation = np.array([right, np.cross(forward, right), forward])
    matrix = np.array([[focal_px, 0, (size[0] - 1) / 2], [0, focal_px, (size[1] - 1) / 2], [0, 0, 1]])
    pose = cv2.Rodrigues(rotation)[0], -rotation @ position_m
    return cv2.projectPoints(np.array(places_m, float), *pose, matrix, np.array(distortion, float))[0].reshape(-1, 2)


class RtspCamera:
    """Plays `pictures` round and round at 10 Hz, as MPEG-4 in RTP in TCP (RFC 2326, 3016), given the password."""

    def __init__(self, pictures, password):
        self.pictures = pictures
        self._rate_hz, self._login = 10, base64.b64encode(f"admin:{password}".encode()).decode()
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"rtsp://admin@127.0.0.1:{self._server.getsockname()[1]}/live"
        self.plays, self.refusals = 0, 0
        self.hang_up, self.left_in_silence = threading.Event(), threading.Event()
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self):
        self.hang_up.set()
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def _serve(self):
        with suppress(OSError):
            while True:
                with self._server.accept()[0] as client, suppress(OSError):
                    if self._greet(client):
                        self._play(client)

    def _greet(self, client):
        while request := client.recv(4096).decode():
            status, headers, body = "200 OK", "Session: 1\r\n", ""
            if self._login not in request:
                status, headers = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n'
                self.refusals += "Authorization" in request
            elif request.startswith("DESCRIBE"):
                body = "v=0\r\ns=gym\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 MP4V-ES/90000\r\na=control:video\r\n"
            elif request.startswith("SETUP"):
                status = status if "TCP" in request else "461 Unsupported Transport"
                headers += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
            number = re.search(r"CSeq: (\d+)", request)[1]
            client.sendall(
                f"RTSP/1.0 {status}\r\nCSeq: {number}\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if request.startswith("PLAY") and status == "200 OK":
                return True
        return False

    def _play(self, client):
        self.plays += 1
        self.hang_up.clear()
        encoder = av.CodecContext.create("mpeg4", "w")
        encoder.width, encoder.height, encoder.pix_fmt, encoder.bit_rate = *SIZE, "yuv420p", 2_000_000
        encoder.time_base, encoder.thread_count = Fraction(1, self._rate_hz), 1
        start_s, sequence, count = time.monotonic(), 0, 0
        while not self.hang_up.wait(start_s + count / self._rate_hz - time.monotonic()):
            if not (pictures := self.pictures):
                # Keep the link open until the client gives up.
                while (request := client.recv(4096)) and b"TEARDOWN" not in request:
                    pass
                self.left_in_silence.set()
                return
            picture = av.VideoFrame.from_ndarray(pictures[count % len(pictures)], "bgr24")
            picture.pts = count
            frame = b"".join(map(bytes, encoder.encode(picture)))
            for first in range(0, len(frame), 1400):
                marker = 0x80 if first + 1400 >= len(frame) else 0
                header = struct.pack(
                    ">BBHII", 0x80, marker | 96, sequence % 65536, round(90000 * count / self._rate_hz), 1
                )
                packet = header + frame[first : first + 1400]
                client.sendall(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
                sequence += 1
            count += 1
