"""Everything that can go wrong on a running rig, and the one table that words it.

Code that meets trouble makes a `Fault`: a code, and the details that its words mention. Programs act on the code, and
never on the words. A volunteer's words say what to do, and name no flag, path or setting.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum

from tioc_ros.errors import InputError


class Level(IntEnum):
    """The same numbers as in diagnostic_msgs/DiagnosticStatus."""

    OK = 0
    WARN = 1
    ERROR = 2


WARN, ERROR = Level.WARN, Level.ERROR


class Code(Enum):
    """Each row is a level, the words for a terminal, and the words for a volunteer. {braces} stand for details."""

    NO_PICTURE = (
        ERROR,
        "No pictures are coming; check the wide camera's power, cable, address and password.",
        "No picture comes from the wide camera. Check its power, its cable, and its address under Cameras.",
    )
    PICTURE_UNREADABLE = (
        ERROR,
        "The pictures cannot be used: {cause}.",
        "The wide camera sends pictures that cannot be used. Set it as it was, or place the landmarks again.",
    )
    PICTURE_BLACK = (
        ERROR,
        "The picture is black: the lens is covered, or the light is off.",
        "The wide camera's picture is black. Uncover its lens, or switch the lights on.",
    )
    PICTURE_UNMATCHED = (
        ERROR,
        "The picture no longer matches the points: the camera is blocked, or has moved too far to correct. "
        "Put it back, or run tioc calibrate-court.",
        "The wide camera is blocked, or has been turned. Put it back, or place the landmarks again under Set-up.",
    )
    PICTURE_FROZEN = (
        ERROR,
        "The picture is frozen: nobody in it moves at all. Restart the camera.",
        "The wide camera's picture is frozen. Switch that camera off and on.",
    )
    PICTURE_STILL = (
        ERROR,
        "The picture does not change: it is frozen, or the hall is empty. Have someone walk on the court.",
        "Nothing moves in the wide camera's picture. Have someone walk on the court, and check again.",
    )
    PICTURES_TOO_FEW = (
        ERROR,
        "Only {count} pictures came in {watched_s} s. The detector needs a steady 2 a second.",
        "Too few pictures come from the wide camera. Check its cable, and close other programs.",
    )
    LIGHT_CHANGED = (
        WARN,
        "The light has changed all over, and the scene is being learned anew.",
        "The light has changed. Wait a moment while the players are found again.",
    )
    CAMERA_MOVED = (
        WARN,
        "The camera has moved by {shift_px} px, and the points are corrected for it.",
        "The wide camera has moved a little, which is allowed for. Tighten its mount after the game.",
    )
    POINTS_LEFT_OUT = (
        WARN,
        "{points}",
        "Some landmarks do not fit, and are left out. Place them again under Set-up.",
    )
    NOBODY_SEEN = (
        WARN,
        "Nobody is seen. Have someone walk on the court, and check again.",
        "Nobody is seen on the court. Have someone walk on it, and check again.",
    )
    FILM_TOO_SLOW = (
        WARN,
        "The computer is too slow, and the film skips pictures; lower film.height_px.",
        "The computer is too busy, so the film stutters. Close other programs.",
    )
    FILM_NOT_STEERED = (
        WARN,
        "No commands are coming; check the controller.",
        "The film does not follow the play yet. If this lasts, restart the computer.",
    )
    FILE_UNWRITABLE = (
        ERROR,
        "{name} cannot be written: {cause}.",
        "Nothing is being saved. Make room on the disk, or plug it back in.",
    )
    STREAM_CONNECTING = (
        WARN,
        "The stream to {host} is connecting.",
        "The live stream is connecting. Wait a moment.",
    )
    STREAM_DOWN = (
        WARN,
        "The stream to {host} is down; check the network, the address and the key.",
        "The live stream is down. Check the network, and the site's address and key under Set-up.",
    )
    STREAM_TOO_SLOW = (
        WARN,
        "The stream to {host} cannot keep up; check the network, or lower film.max_kbit_s.",
        "The network is too slow for the live stream. Use a cable, or stop other uploads.",
    )

    def __init__(self, level: Level, for_terminal: str, for_volunteer: str) -> None:
        self.level, self.for_terminal, self.for_volunteer = level, for_terminal, for_volunteer

    def fault(self, **details: object) -> "Fault":
        return Fault(self, {name: str(value) for name, value in details.items()})


@dataclass(frozen=True)
class Fault:
    code: Code
    details: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        return self.code.for_terminal.format_map(self.details)

    def for_volunteer(self) -> str:
        return self.code.for_volunteer.format_map(self.details)

    def as_values(self) -> dict[str, str]:
        """Return the key-value pairs that carry it in a node's diagnostics."""
        return {"fault": self.code.name, **{f"fault.{name}": value for name, value in self.details.items()}}

    @classmethod
    def from_values(cls, values: Mapping[str, str]) -> "Fault | None":
        if values.get("fault") not in Code.__members__:
            return None
        details = {name.removeprefix("fault."): value for name, value in values.items() if name.startswith("fault.")}
        return cls(Code[values["fault"]], details)


class FaultError(InputError):
    """A fault that ends the work in hand."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(str(fault))
        self.fault = fault
