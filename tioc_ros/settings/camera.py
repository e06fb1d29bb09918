"""Settings of the court, the rig's limits, the control loop and training."""

from dataclasses import dataclass, replace

from tioc_ros.errors import InputError
from tioc_ros.settings.section import Overrides, Section, setting
from tioc_ros.settings.sports import SPORTS

AXES = ("pan", "tilt", "zoom")
FRAMINGS = {"model": 1.0, "tight": 0.75, "normal": 1.0, "wide": 1.3, "court": 1.0}
"""Each one's width over the model's."""


@dataclass(frozen=True)
class Court(Section):
    """The field, and where the operator stood. The origin is the near left corner; y points away from the camera.

    The size follows the sport, and the operator's place follows the size, unless they are set.
    """

    prefix = "court"
    length_m: float = setting(28.65, "Length of the court, along x.", "m", (1, 200))
    width_m: float = setting(15.24, "Width of the court, along y.", "m", (1, 200))
    camera_x_m: float = setting(14.33, "The operator's place along the court.", "m", (-200, 400))
    camera_y_m: float = setting(
        -14.8, "The operator's place across it; negative, outside the near line.", "m", (-200, 0)
    )
    sport: str = setting("basketball", "What is played.", choices=tuple(SPORTS), flag="--sport")
    camera_z_m: float = setting(6.0, "The operator's height above the floor. Only the tilt needs it.", "m", (1, 200))

    def overridden(self, overrides: Overrides) -> "Court":
        sport = replace(self, sport=overrides.get("court.sport", self.sport)).sport
        size = self if sport == self.sport else SPORTS[sport]
        court = Section.overridden(replace(self, length_m=size.length_m, width_m=size.width_m), overrides)
        x_m, y_m = self.camera_x_m * (court.length_m / self.length_m), self.camera_y_m * (court.width_m / self.width_m)
        place = {"court.camera_x_m": min(max(x_m, -200), 400), "court.camera_y_m": max(y_m, -200)}
        place["court.camera_z_m"] = min(max(self.camera_z_m * (court.width_m / self.width_m), 1), 200)
        return Section.overridden(court, {**place, **overrides})


@dataclass(frozen=True)
class Limits(Section):
    """What the rig may do. No command goes past these."""

    prefix = "limits"
    max_speed_deg_s: float = setting(20.0, "Top pan speed.", "deg/s", (0.1, 1000), flag="--max-speed")
    max_accel_deg_s2: float = setting(30.0, "Top pan acceleration.", "deg/s^2", (0.1, 10000), flag="--max-accel")
    min_pan_deg: float | None = setting(None, "Leftmost pan. Unset, the operator's range holds.", "deg", (-720, 720))
    max_pan_deg: float | None = setting(None, "Rightmost pan. Unset, the operator's range holds.", "deg", (-720, 720))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_pan_deg is not None and self.max_pan_deg is not None and self.min_pan_deg >= self.max_pan_deg:
            raise InputError("limits.min_pan_deg must be less than limits.max_pan_deg")


@dataclass(frozen=True)
class Control(Section):
    """The control loop."""

    prefix = "control"
    rate_hz: float = setting(60.0, "Commands per second.", "Hz", (10, 500), flag="--rate")
    delay_s: float = setting(0.0, "Time from a command to the head's motion.", "s", (0, 1), flag="--delay")
    input_delay_s: float = setting(
        0.0, "Time from a picture to its stamp, or to its arrival if it has none.", "s", (0, 1)
    )
    stale_after_s: float = setting(1.0, "Brake to a stop when no players have come for this long.", "s", (0.1, 10))
    home_after_s: float = setting(10.0, "Go home when nobody has been seen playing for this long.", "s", (0, 3600))
    axes: str = setting(
        "pan", "The axes to command, with commas between: pan, and any of tilt and zoom.", flag="--axes"
    )
    framing: str = setting(
        "model",
        "How the shot is composed. All but model keep the attacked goal in view, and court is a still view of the "
        "whole floor. A film and a rig default to normal.",
        choices=tuple(FRAMINGS),
        flag="--framing",
    )
    look_ahead_s: float = setting(
        0.0, "The commands are for the picture of this long ago. The virtual camera sets it.", "s", (0, 10)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        named = set(self.axes.lower().replace(",", " ").split())
        if "pan" not in named or not named <= set(AXES):
            raise InputError(
                f"control.axes must be pan and any of tilt and zoom, as in pan,tilt,zoom, not {self.axes!r}"
            )
        object.__setattr__(self, "axes", ",".join(axis for axis in AXES if axis in named))

    @property
    def axis_names(self) -> tuple[str, ...]:
        return tuple(self.axes.split(","))


@dataclass(frozen=True)
class Mount(Section):
    """Where the head is, if not on the operator's tripod. Unset values are the operator's."""

    prefix = "mount"
    x_m: float | None = setting(None, "The head's place along the court.", "m", (-200, 400))
    y_m: float | None = setting(None, "The head's place across the court; either side will do.", "m", (-200, 400))
    zero_bearing_deg: float | None = setting(
        None, "Where the head faces at zero pan, clockwise from +y seen from above.", "deg", (-360, 360)
    )
    z_m: float | None = setting(None, "The head's height above the floor.", "m", (1, 200))
    zero_tilt_deg: float | None = setting(
        None, "The head's true tilt, upwards, when it reads zero.", "deg", (-180, 180)
    )


@dataclass(frozen=True)
class Training(Section):
    """What to learn."""

    prefix = "train"
    method: str = setting("live", "The live game, or the paper's lattice.", choices=("live", "paper"), flag="--method")
    seed: int = setting(0, "Seed of the trainer's random numbers.", bounds=(0, 2**32), flag="--seed")
