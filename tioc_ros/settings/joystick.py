"""Settings of the joystick."""

from dataclasses import dataclass
from typing import ClassVar

from tioc_ros.settings.section import Section, setting


@dataclass(frozen=True)
class Joystick(Section):
    """Taking over by hand. A stick pushed all the way pans at limits.max_speed_deg_s."""

    prefix: ClassVar[str] = "joystick"
    axis: int = setting(0, "The axis that pans. As in ROS's joy package, positive is left.", bounds=(0, 63))
    inverted: bool = setting(False, "Take positive as right.")
    dead_zone: float = setting(0.1, "The share of the stick's travel that counts as centred.", bounds=(0, 0.9))
    enable_button: int | None = setting(None, "If set, the stick works only while this is held.", bounds=(0, 63))
    silent_after_s: float = setting(0.3, "Take the stick as released after this long with no message.", "s", (0.05, 2))
    hand_back_s: float = setting(2.0, "Stay still for this long after the stick is released.", "s", (0, 3600))
