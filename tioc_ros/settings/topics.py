"""The names of topics and of the pan joint, for nodes and for bags."""

from dataclasses import dataclass

from tioc_ros.settings.section import Section, setting


@dataclass(frozen=True)
class Topics(Section):
    """Topic names. In a bag, a name without a leading slash is also found under a namespace."""

    prefix = "topics"
    players: str = setting("players", "Players' court positions in metres (PoseArray).", flag="--players-topic")
    ball: str = setting("ball", "Candidates for the ball, in metres (PoseArray).", flag="--ball-topic")
    presence: str = setting("presence", "Ready presence vectors (Float32MultiArray).", flag="--presence-topic")
    operator: str = setting("operator/joint_states", "The human operator's pan (JointState).", flag="--operator-topic")
    command: str = setting("pan/command", "The commanded pan and its speed (JointState).")
    head: str = setting("pan/joint_states", "The head's measured pan (JointState).")
    joy: str = setting("joy", "The joystick (Joy).")
    joint: str = setting("pan", "The name of the pan joint in JointState messages.", flag="--joint")
