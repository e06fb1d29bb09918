"""Settings of the head that the driver turns: a PTZ camera, or the simulated head."""

import itertools
import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from tioc_ros.errors import InputError
from tioc_ros.settings.passwords import refuse_password
from tioc_ros.settings.section import Section, setting

PASSWORD_VARIABLE = "TIOC_HEAD_PASSWORD"
PICTURE_PASSWORD_VARIABLE = "TIOC_PICTURE_PASSWORD"


def listed(numbers: Iterable[float], digits: int = 6) -> str:
    """Return numbers as a setting's text, with spaces between."""
    return " ".join(f"{number:.{digits}g}" for number in numbers)


@dataclass(frozen=True)
class Head(Section):
    """A PTZ camera on the network. `tioc calibrate-rig` measures all of this."""

    prefix = "head"
    url: str = setting("", "The camera, as SCHEME://HOST: visca+udp, visca+tcp, visca+bare-udp, onvif or onvif+https.")
    counts_per_degree: float | None = setting(
        None,
        "Growth of the camera's pan reading over one degree to the right; negative if it falls.",
        bounds=(-1e6, 1e6),
        flag="--counts-per-degree",
    )
    zero_counts: float = setting(0.0, "The camera's pan reading at zero pan.", bounds=(-1e7, 1e7))
    reversed: bool = setting(False, "Told to turn right, it turns left, as on a ceiling.")
    slow_mode: bool = setting(False, "Use the slow mode of a Sony camera, whose speed steps are finer.")
    speeds_deg_s: str = setting("", "The speed of each step from the first on, with spaces between.", "deg/s")
    accel_deg_s2: float = setting(100.0, "How quickly the motor changes its speed.", "deg/s^2", (1, 10000))
    delay_s: float = setting(0.1, "Time from sending a speed to the motor's response.", "s", (0, 1))
    reply_timeout_s: float = setting(0.4, "Stop and reconnect when a reply takes longer.", "s", (0.05, 5))
    command_timeout_s: float = setting(0.25, "Stop when no command has come for this long.", "s", (0.05, 2))
    tilt_counts_per_degree: float | None = setting(
        None,
        "Growth of the camera's tilt reading over one degree upwards; negative if it falls.",
        bounds=(-1e6, 1e6),
        flag="--tilt-counts-per-degree",
    )
    tilt_zero_counts: float | None = setting(None, "The camera's tilt reading at zero tilt.", bounds=(-1e7, 1e7))
    tilt_reversed: bool | None = setting(None, "Told to tilt up, it tilts down.")
    tilt_speeds_deg_s: str | None = setting(None, "The tilt's speed at each step. Unset, it has no tilt.", "deg/s")
    tilt_accel_deg_s2: float | None = setting(None, "The tilt motor's; unset, the pan's.", "deg/s^2", (1, 10000))
    zoom_counts: str | None = setting(None, "Some zoom readings, from the wide end on, with spaces between.")
    zoom_fov_deg: str | None = setting(None, "The horizontal field of view at each of those readings.", "deg")
    zoom_speeds: str | None = setting(None, "The zoom's speed at each step. Unset, it has no zoom.", "counts/s")
    zoom_accel: float | None = setting(None, "How quickly the zoom changes its speed.", "counts/s^2", (1e-6, 1e9))
    zoom_delay_s: float | None = setting(None, "The zoom motor's delay; unset, the pan's.", "s", (0, 1))
    slowing_counts: str | None = setting(None, "If the pan and tilt slow as it zooms in: some rising zoom readings.")
    slowing_shares: str | None = setting(None, "The share of their speeds that is left at each of those readings.")
    picture: str = setting(
        "",
        "The camera's own picture: an rtsp:// or http:// address, or a device such as /dev/video1.",
        flag="--picture",
    )
    picture_delay_s: float = setting(0.2, "Time from a moment to the arrival of its picture.", "s", (0, 3))
    picture_upside_down: bool = setting(False, "Its picture comes upside down, as from a ceiling.")

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_password("head.url", self.url, PASSWORD_VARIABLE)
        refuse_password("head.picture", self.picture, PICTURE_PASSWORD_VARIABLE)
        for name in ("counts_per_degree", "tilt_counts_per_degree"):
            if getattr(self, name) == 0:
                raise InputError(f"head.{name} must not be 0")
        for name in ("speeds_deg_s", "tilt_speeds_deg_s", "zoom_speeds"):
            self.numbers(name)
        counts, fovs_deg = self.numbers("zoom_counts"), self.numbers("zoom_fov_deg")
        is_ordered = all(a < b for row in (counts, [0, *fovs_deg[::-1], 180]) for a, b in itertools.pairwise(row))
        if (counts or fovs_deg or self.zoom_speeds) and not (is_ordered and len(counts) == len(fovs_deg) > 1):
            raise InputError("head.zoom_counts must rise and head.zoom_fov_deg fall, with as many numbers in each")
        counts, shares = self.numbers("slowing_counts"), self.numbers("slowing_shares")
        if len(counts) != len(shares) or list(counts) != sorted(counts) or not all(0 < one <= 1 for one in shares):
            raise InputError(
                "head.slowing_counts must rise, with a number above 0 and up to 1 in head.slowing_shares for each"
            )

    @property
    def picture_password_variable(self) -> str:
        """A picture with no password of its own takes the head's, but only to the head's own host."""
        own, head = (re.findall(r"^[^/]+://(?:[^/?]*@)?(\[.*?\]|[^/:?{]+)", url) for url in (self.picture, self.url))
        is_shared = own and own == head and not os.environ.get(PICTURE_PASSWORD_VARIABLE)
        return PASSWORD_VARIABLE if is_shared else PICTURE_PASSWORD_VARIABLE

    def numbers(self, name: str) -> tuple[float, ...]:
        """Parse a setting whose text is a list of numbers."""
        text = getattr(self, name) or ""
        try:
            numbers = [float(word) for word in text.replace(", ", " ").split()]
        except ValueError:
            numbers = [math.nan]
        if not all(0 <= number < math.inf for number in numbers):
            raise InputError(f"head.{name} must be numbers such as '1.1 2.9 6.7', not {text!r}")
        return tuple(numbers)


@dataclass(frozen=True)
class LensAngles(Section):
    """What the camera's data sheet says of its lens, for `tioc calibrate-rig`."""

    prefix = "lens"
    wide_deg: float | None = setting(None, "Horizontal angle of view, zoomed out.", "deg", (10, 170), flag="--wide")
    tele_deg: float | None = setting(None, "The same at the optical zoom's end.", "deg", (0.1, 100), flag="--tele")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.wide_deg and self.tele_deg and self.tele_deg >= self.wide_deg:
            raise InputError("lens.tele_deg must be less than lens.wide_deg")


@dataclass(frozen=True)
class HeadSimulation(Section):
    """The simulated head. It listens on loopback only."""

    prefix = "sim"
    protocol: str = setting(
        "visca+udp", "What it speaks.", choices=("visca+udp", "visca+tcp", "visca+bare-udp", "onvif")
    )
    port: int = setting(0, "Its port; 0 picks a free one.", bounds=(0, 65535))
    delay_s: float = setting(0.15, "Time from a command's arrival to the motor's response.", "s", (0, 1))
    jitter_s: float = setting(0.01, "Each command's delay is longer or shorter by up to this.", "s", (0, 0.5))
    latency_s: float = setting(0.002, "Time that a message spends on the network, each way.", "s", (0, 1))
    accel_deg_s2: float = setting(120.0, "How quickly the motor changes its speed.", "deg/s^2", (1, 10000))
    refresh_s: float = setting(0.0, "Its readings are renewed only this often; 0 means at each inquiry.", "s", (0, 2))
    ceiling: bool = setting(False, "It hangs upside down, so its right is the court's left.")
    axes: str = setting("pan,tilt,zoom", "The motors that it has, with commas between.")
    faults: str = setting("", "Faults to show, with spaces between. May be changed while it runs.")
    slowing: float = setting(0.0, "Its pan and tilt speeds fall with the magnification to this power.", bounds=(0, 1))
    picture_port: int | None = setting(None, "The port of its picture. Unset, it has none.", bounds=(1, 65535))
    picture_delay_s: float = setting(0.25, "Time from a moment to the sending of its picture.", "s", (0, 3))
    x_m: float | None = setting(None, "Its place along the court; unset, the operator's.", "m", (-200, 400))
    y_m: float | None = setting(None, "Its place across the court; unset, the operator's.", "m", (-200, 400))
    z_m: float | None = setting(None, "Its height; unset, the operator's.", "m", (1, 200))
