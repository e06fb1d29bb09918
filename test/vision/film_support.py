"""Wide video with a clapperboard, the reading of films, and a real streaming server on loopback."""

import json
import shutil
import socket
import subprocess
import time
from collections import deque
from functools import cache, partial
from types import SimpleNamespace

import av
import numpy as np
import pytest
from vision_support import NOBODY, SIZE, gym, pipeline

from tioc_ros.film.studio import Studio
from tioc_ros.rigs.sim.server import free_port
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture
from tioc_ros.video.planes import Planes, film_frame

RATE_HZ = 20
SOUND_HZ = 44_100
PEOPLE_M = np.array([(22.0, 4), (24, 7), (21, 9), (25, 11), (23, 13), (26, 5), (20, 6.5), (22.5, 11)])
PATIENCE_S = 90


def wait_for(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
    return value


@cache
def play_picture(index):
    """An empty gym, and from the third picture on people who run in circles at the right end."""
    turn = index / 4 + np.arange(len(PEOPLE_M))
    return gym().picture(PEOPLE_M + 0.6 * np.column_stack([np.cos(turn), np.sin(turn)]) if index > 1 else NOBODY)


def film_of(pictures, rate_hz, given, pilot):
    """Film (time_s, picture) pairs with `pilot(detections, camera)`. Return each picture of the film, and its pose."""
    wide, detections, reel = pipeline(), deque(), []
    captures = [Capture(time_s, film_frame(picture)) for time_s, picture in pictures]
    studio = Studio(wide.home, Planes(captures[0].frame), rate_hz, Settings.of(given), partial(pilot, detections))
    studio.writer = SimpleNamespace(
        duration_s=0, add_picture=lambda frame: reel.append((frame.to_ndarray(format="bgr24"), studio.camera.pose_deg))
    )
    for frame, found in wide.watch(captures, 10):
        detections.extend([found] if found else [])
        studio.take(frame)
    studio.finish()
    return reel


def clapped(path, duration_s, claps_s, sound_from_s=0.0, start_s=0.0):
    """Write play, with a flash and a beep at each clap."""
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", RATE_HZ, {"preset": "ultrafast", "g": "10"})
        video.codec_context.width, video.codec_context.height = SIZE
        audio = container.add_stream("aac", SOUND_HZ, layout="mono")
        for index in range(round(duration_s * RATE_HZ)):
            is_clap = any(round(clap_s * RATE_HZ) == index for clap_s in claps_s)
            picture = play_picture(index if index < 2 else 2 + index % 25)
            frame = av.VideoFrame.from_ndarray(picture | 224 if is_clap else picture, "bgr24")
            frame.pts = index + round(start_s * RATE_HZ)
            container.mux(video.encode(frame))
            if index >= sound_from_s * RATE_HZ:
                sound = beep(SOUND_HZ // RATE_HZ, is_clap)
                sound.pts = frame.pts * sound.samples
                container.mux(audio.encode(sound))
        container.mux([*video.encode(), *audio.encode()])
    return path


def beep(count, is_on, rate_hz=SOUND_HZ):
    frame = av.AudioFrame.from_ndarray(np.float32([0.5 * is_on * np.sin(np.arange(count) / 5)]), "fltp", "mono")
    frame.sample_rate = rate_hz
    return frame


def claps_in(frames):
    """Return when each flash and each beep begins, by the stamps that a player goes by."""
    flashes_s, beeps_s = [], []
    for frame in frames:
        if isinstance(frame, av.VideoFrame):
            found, after_s = flashes_s, [0.0] * bool(frame.to_ndarray()[: frame.height].mean() > 200)
        else:
            found, after_s = beeps_s, np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.15)[:1] / frame.sample_rate
        if len(after_s) and frame.time is not None and not (found and frame.time < found[-1] + 0.3):
            found.append(frame.time + after_s[0])
    return np.array(flashes_s), np.array(beeps_s)


def frames_of(path):
    with av.open(path) as container:
        return list(container.decode())


class MediaMtx:
    """Only RTMP, RTSP over TCP and SRT, on loopback. Anyone may publish to and read from `paths`."""

    def __init__(self, folder, paths):
        if not shutil.which("mediamtx"):
            pytest.skip("mediamtx is not installed")
        self.ports = {"rtmp": free_port("tcp"), "rtsp": free_port("tcp"), "srt": free_port("udp")}
        settings = {f"{name}Address": f"127.0.0.1:{port}" for name, port in self.ports.items()}
        settings |= dict.fromkeys(("hls", "webrtc", "api", "metrics", "pprof", "playback"), False)
        settings |= {"rtspTransports": ["tcp"], "paths": paths}
        self._config, self._log = folder / "mediamtx.yml", folder / "mediamtx.log"
        self._config.write_text(json.dumps(settings))
        self.start()

    def start(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(["mediamtx", self._config], stdout=log, stderr=log, cwd=self._log.parent)
        wait_for(self._is_listening)

    def close(self):
        self.process.kill()
        self.process.wait()

    def address(self, scheme):
        return f"{scheme}://127.0.0.1:{self.ports[scheme]}"

    def watch(self, path, duration_s):
        """Return frames as a viewer gets them, once something is published."""
        wait_for(lambda: f"[path {path}] stream is available" in self._log.read_text())
        frames = []
        with av.open(f"{self.address('rtmp')}/{path}", timeout=30, options={"analyzeduration": "100000"}) as container:
            for frame in container.decode():
                frames.append(frame)
                if frame.time - frames[0].time > duration_s:
                    break
        return frames

    def _is_listening(self):
        assert self.process.poll() is None, self._log.read_text()
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.ports["rtmp"]))
