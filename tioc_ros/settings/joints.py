"""Settings of a head that is a set of ROS joints."""

from dataclasses import dataclass

from tioc_ros.errors import InputError
from tioc_ros.settings.section import Section, setting


@dataclass(frozen=True)
class Joints(Section):
    """A head that has a ROS driver of its own, in place of `head.url`."""

    prefix = "joints"
    output: str = setting(
        "none",
        "A forward controller's position or velocity, a trajectory controller, or flir_ptu.",
        choices=("none", "position", "velocity", "trajectory", "flir_ptu"),
    )
    command_topic: str = setting("", "Where that driver takes its commands.")
    state_topic: str = setting("joint_states", "Where that driver publishes its joints.")
    names: str = setting("pan", "All its joints in its own order, with spaces between. The others hold still.")
    pan: str = setting("", "Which of them pans. Unset, the first.")
    reversed: bool = setting(False, "Its angle grows clockwise seen from above, as on a ceiling.")
    tilt: str | None = setting(None, "Which of them tilts. Unset, one with 'tilt' in its name, or flir_ptu's other.")
    tilt_up: bool | None = setting(None, "That angle grows upwards. Unset, so for flir_ptu, or else on a ceiling.")

    def __post_init__(self) -> None:
        super().__post_init__()
        names = self.names.split()
        if self.output != "none" and not self.command_topic:
            raise InputError(f"joints.output is {self.output}, so joints.command_topic must name its topic")
        if not names or (self.pan and self.pan not in names):
            raise InputError(f"joints.names must list the pan joint, but is {self.names!r}")
        if self.tilt and (self.tilt not in names or self.tilt == names[self.pan_index]):
            raise InputError(f"joints.tilt must be among joints.names, {self.names!r}, and not the joint that pans")
        if self.output == "flir_ptu" and len(names) != 2:
            raise InputError("for flir_ptu, joints.names must be its pan and its tilt joint, as in 'ptu_pan ptu_tilt'")

    @property
    def pan_index(self) -> int:
        return self.names.split().index(self.pan) if self.pan else 0

    @property
    def tilt_name(self) -> str:
        """The joint that tilts, or ""."""
        others = (name for index, name in enumerate(self.names.split()) if index != self.pan_index)
        return self.tilt or next((name for name in others if "tilt" in name.lower() or self.output == "flir_ptu"), "")
