"""Settings of the joystick."""

from dataclasses import dataclass

from tioc_ros.settings.section import Section, setting


@dataclass(frozen=True)
class Joystick(Section):
    """Taking over by hand. A stick pushed all the way moves its axis at top speed."""

    prefix = "joystick"
    axis: int = setting(0, "The axis that pans. As in ROS's joy package, positive is left.", bounds=(0, 63))
    inverted: bool = setting(False, "Take positive as right.")
    tilt_axis: int = setting(1, "The axis that tilts. Positive, which is forwards, is up.", bounds=(0, 63))
    tilt_inverted: bool = setting(False, "Take positive as down.")
    zoom_axis: int = setting(4, "The axis that zooms, once it has been seen centred. Positive is in.", bounds=(0, 63))
    resume_button: int = setting(0, "The button that follows the play again.", bounds=(0, 63))
    hold_button: int = setting(1, "The button that holds the picture.", bounds=(0, 63))
    home_button: int = setting(2, "The button that goes home.", bounds=(0, 63))
    wide_button: int = setting(3, "The button that follows the play zoomed right out.", bounds=(0, 63))
    dead_zone: float = setting(0.1, "The share of the stick's travel that counts as centred.", bounds=(0, 0.9))
    enable_button: int | None = setting(None, "If set, the stick works only while this is held.", bounds=(0, 63))
    silent_after_s: float = setting(0.3, "Take the stick as released after this long with no message.", "s", (0.05, 2))
    hand_back_s: float = setting(2.0, "Stay still for this long after the stick is released.", "s", (0, 3600))
