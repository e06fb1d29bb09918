"""The limits of tilt and zoom, which are driven only if `control.axes` names them."""

from dataclasses import dataclass

from tioc_ros.errors import InputError
from tioc_ros.settings.section import Section, setting


@dataclass(frozen=True)
class Tilt(Section):
    """What the tilt may do. It is positive upwards."""

    prefix = "tilt"
    max_speed_deg_s: float = setting(8.0, "Top speed.", "deg/s", (0.1, 1000))
    max_accel_deg_s2: float = setting(12.0, "Top acceleration.", "deg/s^2", (0.1, 10000))
    min_deg: float = setting(-60.0, "Lowest tilt.", "deg", (-180, 180))
    max_deg: float = setting(20.0, "Highest tilt.", "deg", (-180, 180))

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_range(self)


@dataclass(frozen=True)
class Zoom(Section):
    """What the zoom may do, as the picture's horizontal field of view."""

    prefix = "zoom"
    max_speed_deg_s: float = setting(8.0, "Top speed.", "deg/s", (0.1, 1000))
    max_accel_deg_s2: float = setting(8.0, "Top acceleration.", "deg/s^2", (0.1, 10000))
    min_deg: float = setting(5.0, "Narrowest picture.", "deg", (0.1, 170))
    max_deg: float = setting(60.0, "Widest picture.", "deg", (0.1, 170))

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_range(self)


def _check_range(axis: Tilt | Zoom) -> None:
    if axis.min_deg >= axis.max_deg:
        raise InputError(f"{axis.prefix}.min_deg must be less than {axis.prefix}.max_deg")
