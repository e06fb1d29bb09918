"""Everything that can go wrong on a running rig, and the one table that words it.

Code that meets trouble makes a `Fault`: a code, and the details that its words mention. Programs act on the code, and
never on the words. A volunteer's words say what to do, and name no flag, path or setting.
"""

import errno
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
    CAMERA_ABSENT = (
        ERROR,
        "video.source is {source}, which is not there. Is the wide camera plugged in?",
        "The wide camera is not there. Plug it in, or choose it again under Cameras.",
    )
    NO_BOXES = (
        ERROR,
        "No boxes come on {topic}; check the detector that publishes them.",
        "No players come from the program that finds them. Start that program.",
    )
    CAMERA_FORBIDDEN = (
        ERROR,
        "This user may not open the wide camera; add them to the group video, and log in again.",
        "This computer does not let the program use the wide camera. Ask whoever installed it to allow that.",
    )
    NO_SOUND = (
        WARN,
        "No sound is coming; check the microphone's cable and name, and that this user is in the group audio.",
        "No sound comes from the microphone. Check its cable.",
    )
    DETECTOR_FAILED = (
        ERROR,
        "The detector failed on a picture, and goes on with the next: {cause}",
        "The players cannot be found just now. The film goes on; if this lasts, restart the computer.",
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
    COURT_HIDDEN = (
        WARN,
        "Something before the camera hides about {percent}% of the court, and the players there are not seen.",
        "Someone or something hides part of the court from the wide camera. Clear its view, or mount it higher.",
    )
    POINTS_LEFT_OUT = (
        WARN,
        "{points}",
        "Some landmarks do not fit, and are left out. Place them again under Set-up.",
    )
    POINTS_UNCHECKED = (
        WARN,
        "{name}: a wrong point would not show among these; it takes eight or more, far apart",
        "There are too few landmarks to tell whether they fit. Place more under Set-up, far apart.",
    )
    NOBODY_SEEN = (
        WARN,
        "Nobody is seen. Have someone walk on the court, and check again.",
        "Nobody is seen on the court. Have someone walk on it, and check again.",
    )
    NO_HEAD_PICTURE = (
        WARN,
        "No picture comes from the head, so the film is cut from the wide one; check head.picture and its password.",
        "No picture comes from the PTZ camera, so the wide camera films. Check its cable and its lens.",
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
    # Tracking.
    CONTROLLER_INACTIVE = (
        WARN,
        "Not active; activate the controller to film.",
        "The tracking is switched off. If this lasts, restart the computer.",
    )
    WAITING_FOR_HEAD = (
        WARN,
        "Waiting for the joint '{joint}' on {topic}; check the driver.",
        "It waits for the PTZ camera. Check that camera's power and cable.",
    )
    NO_PLAYERS = (
        WARN,
        "No players are coming, so the head stops and then goes home; check the detector.",
        "No players are found, so the camera stops and goes home. Check the wide camera.",
    )
    PLAYERS_DROPPED = (
        WARN,
        "No players are coming, so the head stops and then goes home. A frame was dropped because {cause}.",
        "The players are found too late, or not at all. Close other programs, and check the wide camera.",
    )
    TRACKING_IMPAIRED = (
        WARN,
        "{doing} {notes}",
        "The camera may follow the play less well than usual. Watch it, and steer by hand if need be.",
    )
    JOYSTICK_UNFIT = (
        WARN,
        "{cause}",
        "This joystick lacks a stick or a button that is needed. Use another, or the arrows on the screen.",
    )
    # Lessons, kept play and landmarks.
    RECORDING_INCOMPLETE = (
        WARN,
        "{cause}",
        "The lesson is getting no players, or no camera movement. Check both cameras' power and cables.",
    )
    LESSON_TOO_SHORT = (
        ERROR,
        "{cause}",
        "The lessons are too short, or show no players on the court. Record a few minutes of play.",
    )
    LESSON_OFF_THE_PLAY = (
        ERROR,
        "{folder}{name}: {cause}",
        "In the lesson {name}, the camera does not follow any players. Discard it, and record one in which you do.",
    )
    LESSON_DOUBTFUL = (
        WARN,
        "{name}: {cause}",
        "The lesson {name} is too short to show that the camera follows the play. Record a few minutes at both ends.",
    )
    LESSON_OUT_OF_STEP = (
        WARN,
        "{name}: {cause}",
        "In the lesson {name}, the camera moves seconds before or after the play. See that the wide camera's picture "
        "is not late.",
    )
    OPERATOR_NOT_PLACED = (
        ERROR,
        "{cause}",
        "The lessons do not show the camera following the play. Record a few minutes with play at both ends.",
    )
    MODEL_UNREADABLE = (
        ERROR,
        "{path}: {cause}",
        "The trained model cannot be read. Use another, under Teach.",
    )
    KEPT_PLAY_LEFT_OUT = (
        WARN,
        "Left out {what}",
        "Some kept games are damaged, or from another court, and were left out. Keep more games to make up for it.",
    )
    KEPT_NO_BALL = (
        WARN,
        "Not keeping the play: no ball was seen, and play teaches nothing without it.",
        "The game is not being kept, as no ball is seen. Give the wide camera a clear view of the court.",
    )
    KEPT_UNWRITABLE = (
        WARN,
        "Not keeping the play: {cause}.",
        "The game is not being kept. Make room on the disk, or plug it back in.",
    )
    LANDMARKS_BUNCHED = (
        ERROR,
        "{cause}",
        "The landmarks are too close together, or in one line. Place more, far apart.",
    )
    LANDMARKS_DISAGREE = (
        ERROR,
        "{cause}",
        "The landmarks do not fit together. Check the court's size and that no two are swapped, or place more.",
    )
    LANDMARKS_MIRRORED = (
        ERROR,
        "the points are mirrored: seen from the near line, x runs to the right and y away",
        "The landmarks are mirrored. Place them again, with left and right as the wide camera sees them.",
    )
    # The head and its driver.
    HEAD_CONNECTING = (
        WARN,
        "Connecting to the camera.",
        "The PTZ camera is being connected. Wait a moment.",
    )
    HEAD_UNREACHABLE = (
        ERROR,
        "The camera cannot be driven ({cause}). Check its power, its cable, head.url, and that the protocol "
        "is switched on.",
        "The PTZ camera cannot be reached. Check its power, its cable, and its address under Cameras.",
    )
    HEAD_REFUSES = (
        ERROR,
        "The camera cannot be driven: {cause}.",
        "The PTZ camera refuses to move. Wake it, close its menu, and check its user and password under Cameras.",
    )
    HEAD_IN_USE = (
        ERROR,
        "{what} is in use by {holder}; stop that first",
        "Another program is using the camera. Close that program, or restart the computer.",
    )
    HEAD_NOT_STOPPED = (
        ERROR,
        "{cause}",
        "The PTZ camera may not have stopped. If it still turns, switch it off.",
    )
    HEAD_STUCK = (
        ERROR,
        "The head is told to {axis} but its reading does not change; free the head, or restart the camera.",
        "The PTZ camera does not {axis}. See that nothing holds it, or switch it off and on.",
    )
    HEAD_MISCALIBRATED = (
        ERROR,
        "{cause}; run tioc calibrate-rig again.",
        "The PTZ camera does not move as it is told. Calibrate it again under Set-up.",
    )
    HEAD_UNCALIBRATED = (
        ERROR,
        "{cause}; write a rig file with tioc calibrate-rig",
        "The PTZ camera has not been calibrated. Do that under Set-up.",
    )
    HEAD_MISCONFIGURED = (
        ERROR,
        "{cause}",
        "The PTZ camera is set up for something that it cannot do. Ask whoever installed it.",
    )
    AXIS_MISSING = (
        WARN,
        "The camera has no {axis}, or it was not measured; run tioc calibrate-rig again.",
        "The PTZ camera films without its {axis}. If it has one, calibrate it again under Set-up.",
    )
    HEAD_UNFENCED = (
        WARN,
        "Cut off, the camera would keep turning, as it takes no {axes} limits or timeout from us; set limits "
        "in its menu.",
        "If its cable came out, the PTZ camera would keep turning. Set {axes} limits in its own menu.",
    )
    HEAD_RANGE_SHORT = (
        WARN,
        "{cause}",
        "The PTZ camera cannot reach all of the play. Widen any limits in its own menu, and calibrate it again.",
    )
    HEAD_REPLIES_SLOW = (
        ERROR,
        "Replies take up to {reply_s} s. Use a cable, or raise head.reply_timeout_s.",
        "The PTZ camera answers too slowly. Connect it with a cable.",
    )
    HEAD_SLOWER = (
        WARN,
        "{cause}",
        "The PTZ camera will turn more slowly than usual. Watch whether it keeps up with the play.",
    )
    JOINTS_FAULTY = (
        ERROR,
        "{cause}",
        "The camera's mount does not respond as it should. Check its power and cable, or restart the computer.",
    )
    DRIVER_WAITING = (
        WARN,
        "{cause}",
        "The PTZ camera waits for the tracking to start. If this lasts, restart the computer.",
    )
    COMMANDS_REFUSED = (
        WARN,
        "Commands from {refused} are refused, as {first} came first; stop one.",
        "Two programs are trying to steer the camera. Close the other one.",
    )
    # Calibrating the head.
    HEAD_STILL = (
        ERROR,
        "the {axis} reading does not follow the head: the camera does not turn, as it is in standby, in a "
        "menu or against a limit, or it does not report its true {axis}",
        "The PTZ camera does not {axis}. Wake it, close its menu, point it at the centre spot, and try again.",
    )
    HEAD_AT_LIMIT = (
        ERROR,
        "the {axis} reading stuck, or the head met a limit; point it at least {room_deg} deg away from its "
        "{axis} limits",
        "The PTZ camera could not {axis} far enough. Point it at the centre spot, and try again.",
    )
    HEAD_MOVES_ITSELF = (
        ERROR,
        "the {axis} reading changes against our commands; switch off the camera's tracking and tours",
        "Something else moves the PTZ camera. Switch off its own tracking and tours, and leave its remote alone.",
    )
    HEAD_READING_SLOW = (
        ERROR,
        "the {axis} reading stood still for {pause_s} s while the head turned; it must be renewed twice a second",
        "This PTZ camera tells its position too seldom to be steered. Update its firmware, or use another.",
    )
    SCALE_UNKNOWN = (
        ERROR,
        "{cause}, so the size of a degree is unknown; add --sight X Y, or --counts-per-degree N",
        "The PTZ camera does not say how far it turns. Calibrate it by pointing it at the landmarks.",
    )
    SCALE_TOO_LARGE = (
        ERROR,
        "at {scale} counts per degree {evidence}, so that scale may be too large; measure it with --sight X Y",
        "The PTZ camera turns less far than expected. Calibrate it by pointing it at the landmarks.",
    )
    SCALE_DISPUTED = (
        ERROR,
        "{source} give {found} counts per degree, not {given}; leave head.counts_per_degree unset, or check "
        "the head's place, the court's size and the landmarks",
        "The PTZ camera did not turn as far as the landmarks lie apart. Check its place and the court's size.",
    )
    SIGHTING_FAILED = (
        ERROR,
        "{cause}; check the head's place and height, and aim at the floor",
        "The PTZ camera's aim does not fit the court. Check its place, and aim at each landmark on the floor again.",
    )
    LOOKING_FAILED = (
        ERROR,
        "{cause}. Uncover it and face it towards the court, or aim it by hand, with --sight X Y",
        "The PTZ camera's picture does not match the wide one. Uncover it and face it to the court, or aim by hand.",
    )
    HEAD_BUMPED = (
        WARN,
        "The head was bumped or has lost its zero; {off_deg} deg are made up for. Calibrate it again after the game.",
        "The PTZ camera has been knocked, and its aim is corrected. Calibrate it again after the game.",
    )
    HEAD_FACES_AWAY = (
        ERROR,
        "the head may have turned the long way round from one landmark to the other; give three with "
        "--landmark, and mount the camera with its front to the court",
        "Mount the PTZ camera with its front to the court, and try again.",
    )
    LENS_ESTIMATED = (
        WARN,
        "Between --wide and --tele, the picture may be wider than asked for. --measure-lens is exact.",
        "The zoom is estimated from the data sheet, so the picture may be a little wide. Nothing needs doing.",
    )
    AXIS_LEFT_OFF = (
        WARN,
        "The {axis} stays off: {cause}.",
        "The {axis} stays off. If there is one, aim at the centre spot, enter the lens's angles, and calibrate again.",
    )
    # The model against the rig.
    MODEL_SIMULATED = (
        WARN,
        "It learned from simulated play. Record a real operator, and train on that.",
        "It has learned from simulated play only. Record a lesson of a real game, and train on that.",
    )
    MODEL_MISFIT = (
        WARN,
        "{cause}",
        "It was taught on another court or camera, and may aim wide or short. Record a lesson here, and train again.",
    )
    HEAD_PLACE_ASSUMED = (
        WARN,
        "The head is taken to stand {place}. Unless you taught on this very head, run tioc calibrate-rig with --sight.",
        "The PTZ camera's place is a guess, so it may aim wide or short. Calibrate it again under Set-up.",
    )
    # The check, and the programs themselves.
    NOT_TRIED = (
        WARN,
        "Not tried, until the above is fixed.",
        "One part was not tried. Fix the above, and check again.",
    )
    NODE_ENDED = (
        ERROR,
        "The node ended, and gave no reason.",
        "If this happens again, restart the computer.",
    )
    NO_CODE = (
        ERROR,
        "{cause}",
        "Something went wrong. Try again; if it lasts, ask whoever installed the rig to read its log.",
    )

    def __init__(self, level: Level, for_terminal: str, for_volunteer: str) -> None:
        self.level, self.for_terminal, self.for_volunteer = level, for_terminal, for_volunteer

    def fault(self, **details: object) -> "Fault":
        return Fault(self, {name: str(value) for name, value in details.items()})

    def error(self, **details: object) -> "FaultError":
        return FaultError(self.fault(**details))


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


def fault_of(error: BaseException) -> Fault:
    """Return the fault that an error carries, or was raised from. An error with none becomes NO_CODE."""
    link: BaseException | None = error
    while link:
        if isinstance(fault := getattr(link, "fault", None), Fault):
            return fault
        if isinstance(link, OSError) and link.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
            return Code.FILE_UNWRITABLE.fault(name=link.filename or "A file", cause=link.strerror)
        link = link.__cause__
    return Code.NO_CODE.fault(cause=error if isinstance(error, InputError | OSError) else repr(error))
