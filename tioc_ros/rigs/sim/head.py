"""The simulated head's body and its faults, whatever it speaks. No I/O and no clock."""

import enum
import math
import random
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.errors import InputError
from tioc_ros.rigs.lens import field_of_view_deg, focal_length
from tioc_ros.rigs.motor import Motor
from tioc_ros.settings.camera import Court
from tioc_ros.settings.head import HeadSimulation

END_STOP_DEG = 170.0
TILT_DEG, TILT_RANGE_DEG = -10.0, (-20.0, 90.0)
ZOOM_PERCENT, ZOOM_ACCEL_PERCENT_S2, ZOOM_COUNTS_PER_PERCENT = 10.0, 200.0, 0x4000 / 100
SLOW_CAMERA_S = 0.12
LOSS_SHARE = 0.1


class SimFault(enum.Enum):
    SILENT = "silent"
    UNPLUGGED = "unplugged"
    HALF_OPEN = "half-open"
    LOSSY = "lossy"
    SLOW = "slow"
    BUSY = "busy"
    SEQUENCE_ONE = "sequence-one"
    REPLY_PORT = "reply-port"
    IGNORE_TIMEOUT = "ignore-timeout"
    REFUSE_TIMEOUT = "refuse-timeout"
    REFUSE_STOP = "refuse-stop"
    IGNORE_ZERO = "ignore-zero"
    CLOCK_RESET = "clock-reset"
    STUCK_READING = "stuck-reading"
    SLOW_MODE_OFF = "slow-mode-off"
    BUMPED = "bumped"
    COVERED = "covered"
    NO_PICTURE = "no-picture"


def parse_faults(text: str) -> set[SimFault]:
    try:
        return {SimFault(word) for word in text.split()}
    except ValueError:
        raise InputError(f"sim.faults must be among {' '.join(one.value for one in SimFault)}, not {text!r}") from None


@dataclass(frozen=True)
class Build:
    """The simulated camera's specification. The defaults are the Sony BRC-X400's, from its manual."""

    speeds_deg_s: tuple[float, ...] = (
        *(1.1, 1.3, 1.6, 2.2, 2.9, 6.7, 11, 23, 24, 27, 41, 43),
        *(47, 49, 54, 57, 62, 64, 69, 72, 80, 84, 91, 101),
    )
    slow_speeds_deg_s: tuple[float, ...] = (
        *(0.5, 0.7, 0.9, 1.1, 1.3, 1.5, 1.9, 2.3, 2.7, 3.1, 3.5, 4.1),
        *(4.7, 5.3, 5.9, 6.5, 7.3, 8.1, 8.9, 9.6, 10.8, 13.2, 26.4, 60),
    )
    counts_per_degree: float = 51.2
    nibbles: tuple[int, int] = (4, 4)
    vendor: int = 0x0001
    reports_limits: bool = True
    wide_deg: float = 70.0
    zoom_counts: tuple[int, ...] = (
        *(0x0000, 0x0DC1, 0x186C, 0x2015, 0x2594, 0x29B7, 0x2CFB, 0x2FB0, 0x320C, 0x342D),
        *(0x3608, 0x37AA, 0x391C, 0x3A66, 0x3B90, 0x3C9C, 0x3D91, 0x3E72, 0x3F40, 0x4000),
    )
    """The zoom's reading at each whole magnification from 1 on."""
    zoom_speeds_percent_s: tuple[float, ...] = (2.0, 3.0, 4.5, 6.5, 9.5, 14.0, 20.0, 28.0)
    """In percent of the zoom's travel. The manual gives none, so these are made up."""

    def speed_for_share(self, share: float, axis: str = "pan") -> float:
        """Return the step that is nearest to a share of the top speed, as ONVIF asks for it."""
        speeds = self.zoom_speeds_percent_s if axis == "zoom" else self.speeds_deg_s
        return min((0.0, *speeds), key=lambda speed: abs(speed - share * speeds[-1]))

    def magnification(self, counts: float) -> float:
        return float(np.interp(counts, self.zoom_counts, range(1, len(self.zoom_counts) + 1)))

    def fov_deg(self, counts: float) -> float:
        return float(field_of_view_deg(self.magnification(counts) * focal_length(self.wide_deg)))


class Told(NamedTuple):
    """A speed that an axis accepted, positive to the true right, up or wider."""

    time_s: float
    speed_deg_s: float


class SimulatedAxis:
    """`motor` turns in the camera's own frame, which `sign` mirrors."""

    def __init__(self, head: "SimulatedHead", sign: int, motor: Motor, stops: tuple[float, float]) -> None:
        self._head, self._sign, self.motor = head, sign, motor
        motor.stops_deg = stops
        self._reading_deg: float | None = None
        self._timeout_s, self._asked_deg_s, self._share = math.inf, 0.0, 1.0
        self.told = deque([Told(0.0, 0.0)], maxlen=10_000)
        self._random = random.Random(0)

    def true_state(self, time_s: float) -> tuple[float, float]:
        """Return the angle and its speed as seen from the court."""
        pan_deg, speed_deg_s = self.motor.state_at(time_s)
        return self._sign * pan_deg, self._sign * speed_deg_s

    def reported_deg(self, now_s: float) -> float:
        """Return the angle that the camera gives when asked, in its own frame."""
        refresh_s = self._head.settings.refresh_s
        if self._reading_deg is None or SimFault.STUCK_READING not in self._head.faults:
            self._reading_deg = self.motor.state_at(now_s // refresh_s * refresh_s if refresh_s else now_s)[0]
        return self._reading_deg

    def turn(self, now_s: float, speed_deg_s: float, timeout_s: float = math.inf) -> None:
        """Obey a command from the network, in the camera's own frame."""
        self._set_speed(now_s, speed_deg_s, timeout_s)
        self.told.append(Told(now_s, self._sign * speed_deg_s * self._share))

    def turn_by_hand(self, now_s: float, speed_deg_s: float) -> None:
        """Obey the camera's own remote, signed like `Told`, until the next command from anyone."""
        self._set_speed(now_s, self._sign * speed_deg_s, math.inf)

    def expire(self, now_s: float) -> None:
        """Stop if the last command's timeout has passed."""
        if now_s >= self._timeout_s - 1e-3:
            self.turn(now_s, 0.0)

    def slow_to(self, now_s: float, share: float) -> None:
        """Turn at this share of each speed from now on."""
        if abs(share / self._share - 1) > 0.01:
            self._share = share
            if self._asked_deg_s:
                self._set_speed(now_s, self._asked_deg_s, self._timeout_s - now_s)

    def _set_speed(self, now_s: float, speed_deg_s: float, timeout_s: float) -> None:
        jitter_s = self._random.uniform(-1, 1) * self._head.settings.jitter_s
        self.motor.set_speed(now_s + max(self._head.settings.delay_s + jitter_s, 0.0), speed_deg_s * self._share)
        self._timeout_s, self._asked_deg_s = now_s + timeout_s, speed_deg_s


class SimulatedZoom(SimulatedAxis):
    """Its motor and its speeds count in percent of the way to the tele end; its true state is the field of view."""

    def true_state(self, time_s: float) -> tuple[float, float]:
        percent, speed = self.motor.state_at(time_s)
        now_deg, soon_deg = (
            self._head.build.fov_deg((percent + speed * s) * ZOOM_COUNTS_PER_PERCENT) for s in (0, 1e-4)
        )
        return now_deg, (soon_deg - now_deg) / 1e-4


class SimulatedHead(SimulatedAxis):
    """The pan axis, and the others that it carries. A ceiling mount mirrors the pan and the tilt."""

    def __init__(self, settings: HeadSimulation, build: Build | None = None, pan_deg: float = 0.0) -> None:
        self.settings, self.build = settings, build or Build()
        self.faults = parse_faults(settings.faults)
        sign, accel_deg_s2 = -1 if settings.ceiling else 1, settings.accel_deg_s2
        super().__init__(self, sign, Motor(accel_deg_s2, sign * pan_deg), (-END_STOP_DEG, END_STOP_DEG))
        self.tilt = SimulatedAxis(self, sign, Motor(accel_deg_s2, sign * TILT_DEG), TILT_RANGE_DEG)
        self.zoom = SimulatedZoom(self, -1, Motor(ZOOM_ACCEL_PERCENT_S2, ZOOM_PERCENT), (0.0, 100.0))
        every = {"pan": self, "tilt": self.tilt, "zoom": self.zoom}
        self.axes = {name: axis for name, axis in every.items() if name == "pan" or name in settings.axes}
        """The axes that have a motor."""
        self.tilt_limits: list[int | None] = [None, None]
        self.slow_mode = False
        self._free_s = 0.0

    def place(self, court: Court) -> Viewpoint:
        """Return where it stands. It is level, and at zero pan it faces the centre of the court."""
        given, usual = (self.settings.x_m, self.settings.y_m, self.settings.z_m), Viewpoint.of(court)
        x_m, y_m, z_m = (b if a is None else a for a, b in zip(given, (usual.x_m, usual.y_m, usual.z_m), strict=True))
        return Viewpoint.facing_centre(court, x_m, y_m, z_m)

    def handled_s(self, sent_s: float) -> float:
        """Return when the camera gets round to a message. A slow one queues them."""
        if self.settings.slowing:
            counts = self.zoom.motor.state_at(sent_s + self.settings.delay_s)[0] * ZOOM_COUNTS_PER_PERCENT
            for axis in (self, self.tilt):
                axis.slow_to(sent_s, self.build.magnification(counts) ** -self.settings.slowing)
        work_s = SLOW_CAMERA_S if SimFault.SLOW in self.faults else 0.0
        self._free_s = max(self._free_s, sent_s + self.settings.latency_s) + work_s + 1e-6
        return self._free_s

    def loses_packet(self) -> bool:
        return SimFault.UNPLUGGED in self.faults or (
            SimFault.LOSSY in self.faults and self._random.random() < LOSS_SHARE
        )
