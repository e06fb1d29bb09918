"""Settings of the virtual camera and of its film."""

import os
import re
from dataclasses import dataclass
from urllib.parse import quote

from tioc_ros.errors import InputError
from tioc_ros.settings.passwords import PASSWORD, refuse_password
from tioc_ros.settings.section import Section, setting

MAX_TEAM_NAME = 30
KEY_VARIABLE = "TIOC_STREAM_KEY"
ENCODERS = ("libx264", "h264_nvenc", "h264_qsv", "h264_amf", "h264_v4l2m2m")
STREAM_SCHEMES = ("rtmp", "rtmps", "rtsp", "srt")
# Where streaming sites take their key: after RTMP's application, and in SRT's stream id, unless that only names a path.
_KEY_PLACE = re.compile(r"^rtmps?://[^/]+/[^/]+/(.+)|^srt://.*streamid=(?!publish:[^:&]+(?:&|$))([^&]+)")


@dataclass(frozen=True)
class Film(Section):
    """The virtual camera, and where the film node sends its film."""

    prefix = "film"
    fov_deg: float | None = setting(
        None,
        "A fixed horizontal field of view. Unset: it zooms, or else shows half the court's length.",
        "deg",
        (2, 120),
        flag="--fov",
    )
    height_px: int | None = setting(None, "The film's height. Unset: 1080 or 720.", "px", (90, 2160), flag="--height")
    encoder: str = setting("libx264", "FFmpeg's encoder. The others need their hardware.", choices=ENCODERS)
    look_ahead_s: float = setting(
        2.0, "Hold the picture back this long, to aim by what happens next.", "s", (0, 3), flag="--look-ahead"
    )
    rate_hz: float | None = setting(
        None,
        "Pictures per second. Unset: the source's, up to 60, or 30 for an image topic.",
        "Hz",
        (1, 60),
        flag="--fps",
    )
    max_kbit_s: int | None = setting(
        None,
        "The most that a stream's picture may take. Unset: 6 for each row.",
        "kbit/s",
        (100, 10**5),
        flag="--bitrate",
    )
    camera: str = setting(
        "auto", "With head.picture: which camera is on air, or auto for the director.", choices=("auto", "head", "wide")
    )
    microphone: str = setting("", "An ALSA device, such as hw:1, for a live film's sound.", flag="--microphone")
    file: str = setting("", "The node's film. If the name is taken, a number is added.")
    stream: str = setting("", f"The node's rtmp://, rtsp:// or srt:// address, with {PASSWORD} for any key.")

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_password("film.stream", self.stream, KEY_VARIABLE)
        if "://" in self.file:
            raise InputError("film.file names a file; an address goes in film.stream")
        if (found := _KEY_PLACE.search(self.stream)) and PASSWORD not in (found[1] or found[2]):
            raise InputError(
                f"film.stream must not hold a stream key; write {PASSWORD} in its place, "
                f"and put it in the environment variable {KEY_VARIABLE}"
            )


@dataclass(frozen=True)
class Score(Section):
    """The score in the film. The film node takes changes to these while it films."""

    prefix = "score"
    board: str = setting("", "U V WIDTH HEIGHT round the scoreboard, in the wide video's pixels or shares of it.")
    home: str = setting("", "The home team's name.")
    away: str = setting("", "The away team's name.")
    home_points: int = setting(0, "The home team's score.", "", (0, 999))
    away_points: int = setting(0, "The away team's score.", "", (0, 999))
    period: int = setting(0, "The period. With 0, neither it nor the points are shown.", "", (0, 9))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"(\d{1,5}(\.\d+)?( |$)){4}|", self.board) or 0 in self.box[2:]:
            raise InputError("the scoreboard's box is four numbers: its left, top, width and height")
        if not all(len(name) <= MAX_TEAM_NAME and name.isprintable() for name in (self.home, self.away)):
            raise InputError(f"a team's name is one line of at most {MAX_TEAM_NAME} letters")

    @property
    def box(self) -> list[float]:
        return [float(number) for number in self.board.split()]


def with_key(address: str) -> str:
    """Check a stream's address, and return the one to open, which must not be shown."""
    if not re.match(rf"({'|'.join(STREAM_SCHEMES)})://[^/?]", address):
        raise InputError(f"a stream's address starts with one of {', '.join(f'{one}://' for one in STREAM_SCHEMES)}")
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if PASSWORD in address and not key:
        raise InputError(f"the stream's address has {PASSWORD}, but the environment variable {KEY_VARIABLE} is not set")
    # Some sites' RTMP keys end in a query, which must arrive as it is.
    is_rtmp_key = address.startswith("rtmp") and address.endswith(f"/{PASSWORD}")
    return address.replace(PASSWORD, key if is_rtmp_key else quote(key, safe=""))
