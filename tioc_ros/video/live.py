"""Pictures as they come: from a camera, a stream, or a file played at its own pace."""

import logging
import os
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer

from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault
from tioc_ros.settings.passwords import with_password
from tioc_ros.settings.vision import PASSWORD_VARIABLE, is_live
from tioc_ros.video.decoding import Capture, TimedPicture, decoded, open_input, upright_picture
from tioc_ros.video.file import LONGEST_GAP_S, VideoFile
from tioc_ros.video.picture import Picture, Size
from tioc_ros.video.sound import SoundClock

ALSA = "alsa://"
RETRY_S = 1.0
# To connect, and for each read.
TIMEOUTS_S = 8.0, 3.0
# The quickest picture of this long a past is taken to have arrived at once.
CLOCK_MEMORY_S = 10.0
_DEVICE_SIZE = Size(1920, 1080)
# A stream starts between key frames, and a camera takes a moment to set its exposure.
_SETTLE_S = 1.0
_SNAPSHOT_PATIENCE_S = 12.0

_log = logging.getLogger(__name__)


def host_of(address: str) -> str:
    """Return what may be shown of an address. The rest can hold a password or a key that nothing marks as one."""
    return re.sub(r"^.*?://(?:.*@)?([^/?{]*).*", r"\1", address)


def snapshot(source: str) -> Picture:
    """Return one picture from a camera or a stream."""
    with closing(LiveSource(source)) as camera:
        camera.start()
        if camera.arrived.wait(_SNAPSHOT_PATIENCE_S):
            time.sleep(_SETTLE_S)
        if (frame := camera.take()) is None:
            message = f"{camera.name}: no picture came in {_SNAPSHOT_PATIENCE_S:g} s"
            raise InputError(message) from Code.NO_PICTURE.error()
        return frame.picture


class CaptureClock:
    """Puts a stream's own stamps on the steady clock, so that a picture held up on its way keeps its true age."""

    def __init__(self) -> None:
        self._lags: deque[tuple[float, float]] = deque()
        self._stamp_s = -np.inf

    def captured_s(self, stamp_s: float, arrived_s: float) -> float:
        if stamp_s <= self._stamp_s:
            self._lags.clear()
        self._stamp_s = stamp_s
        self._lags.append((arrived_s, arrived_s - stamp_s))
        while self._lags[0][0] < arrived_s - CLOCK_MEMORY_S:
            self._lags.popleft()
        return stamp_s + min(lag_s for _, lag_s in self._lags)


class Reader:
    """Decodes in a thread of its own, and hands each capture to `deliver`, stamped by `time.monotonic`."""

    def __init__(
        self,
        source: str,
        deliver: Callable[[Capture], object],
        device_size: Size | None = None,
        sound: bool = False,
        password_variable: str = PASSWORD_VARIABLE,
    ) -> None:
        self._address, self._device_size = with_password(source, password_variable), device_size or _DEVICE_SIZE
        self._sound = sound
        self.file = None if is_live(source) else VideoFile(Path(source).expanduser())
        self.name = host_of(source)
        self.rate_hz = self.file.rate_hz if self.file else 0.0
        """As the source states it, once a picture has come; 0 if it does not."""
        self.ended = False
        self.fault: Fault | None = None
        """Why it gives nothing, from the first attempt that fails."""
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._read, args=(deliver,), daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(sum(TIMEOUTS_S))

    def _read(self, deliver: Callable[[Capture], object]) -> None:
        try:
            for capture in self._played(self.file) if self.file else self._reconnecting():
                deliver(capture)
        except InputError as error:
            _log.error("%s", error)
        finally:
            self.ended = True

    def _played(self, video: VideoFile) -> Iterator[Capture]:
        start_s = time.monotonic()
        for time_s, frame, _ in video.captures(self._sound, longest_gap_s=LONGEST_GAP_S):
            if self._closing.wait(start_s + time_s - time.monotonic() if isinstance(frame, av.VideoFrame) else 0):
                return
            yield Capture(start_s + time_s, frame)

    def _reconnecting(self) -> Iterator[Capture]:
        is_microphone = self._address.startswith(ALSA)
        while True:
            fault = Code.NO_SOUND.fault() if is_microphone else Code.NO_PICTURE.fault()
            try:
                with self._open() as container:
                    for capture in self._stamped(container):
                        if self._closing.is_set():
                            return
                        if self.fault:
                            _log.info("%s: the %s is coming", self.name, "sound" if is_microphone else "picture")
                            self.fault = None
                        yield capture
            except av.FFmpegError as error:  # It quotes the address, with its password.
                if isinstance(error, PermissionError) and self._address.startswith("/dev/"):
                    fault = Code.CAMERA_FORBIDDEN.fault()
            if fault != self.fault and not self._closing.is_set():
                _log.warning("%s: %s Trying on.", self.name, fault)
                self.fault = fault
            if self._closing.wait(RETRY_S):
                return

    def _stamped(self, container: InputContainer) -> Iterator[Capture]:
        """The pictures set the clock, and the sound keeps its place beside them."""
        clock, sound_clock, videos = CaptureClock(), SoundClock(), container.streams.video
        picture_s, offset_s = None, 0.0
        if videos:
            self.rate_hz = float(videos[0].guessed_rate or 0)
            # Threads for whole frames would delay each picture, and so the head.
            videos[0].codec_context.thread_type = "SLICE"
        for frame in decoded(container, self._sound, patience_s=TIMEOUTS_S[1]):
            # JPEGs over HTTP carry no stamps. FFmpeg makes some up at 25 Hz, whatever the camera's rate.
            stamp_s = time.monotonic() if container.format.name in ("mpjpeg", "mjpeg") else frame.time or 0.0
            if isinstance(frame, av.VideoFrame) or not videos:
                picture_s = clock.captured_s(stamp_s, time.monotonic())
                offset_s = picture_s - stamp_s
                yield Capture(picture_s, frame)
            elif picture_s is not None and (sound_s := sound_clock.placed_s(stamp_s + offset_s, picture_s)):
                yield Capture(sound_s, frame)

    def _open(self) -> InputContainer:
        if self._address.startswith(ALSA):
            # PyAV's own ALSA looks for its configuration where it was built.
            os.environ.setdefault("ALSA_CONFIG_DIR", "/usr/share/alsa")
            # FFmpeg asks for 48 kHz stereo, which a mono microphone gives only through ALSA's converter.
            device = re.sub(r"^hw\b", "plughw", self._address.removeprefix(ALSA))
            return open_input(device, format="alsa", timeout=TIMEOUTS_S)
        if self._address.startswith("/dev/"):
            # Unasked, a USB camera gives 640 x 480.
            size = {"video_size": "{}x{}".format(*self._device_size)}
            open_device = partial(open_input, self._address, format="v4l2", timeout=TIMEOUTS_S)
            # Uncompressed, it gives few large frames a second; but not all of them compress.
            with suppress(av.FFmpegError):
                return open_device(options=size | {"input_format": "mjpeg"})
            return open_device(options=size)
        # FFmpeg would study the stream for 5 s before it gave a picture. UDP loses parts of pictures on a busy network.
        options = {"analyzeduration": "500000"}
        if self._address.lower().startswith(("rtsps", "https", "rtmps")):
            # A camera signs its own certificate, so there is nothing to check it against.
            options["tls_verify"] = "0"
        if self._address.lower().startswith("rtsp"):
            options["rtsp_flags"] = "prefer_tcp"
        return open_input(self._address, options=options, timeout=TIMEOUTS_S)


class LiveSource(Reader):
    """Keeps only the newest picture. One that nobody takes is never converted."""

    def __init__(self, source: str, password_variable: str = PASSWORD_VARIABLE) -> None:
        super().__init__(source, self._keep, password_variable=password_variable)
        self.arrived = threading.Event()
        self._newest: deque[Capture] = deque(maxlen=1)

    def take(self) -> TimedPicture | None:
        """Return the newest picture, unless it has been taken."""
        if not self._newest:
            return None
        capture = self._newest.pop()
        return TimedPicture(capture.time_s, upright_picture(cast(av.VideoFrame, capture.frame)))

    def _keep(self, capture: Capture) -> None:
        self._newest.append(capture)
        self.arrived.set()
