"""What the rig takes for the ball, and a person's taps on it."""

from contextlib import suppress
from pathlib import Path

from tioc_ros.console.rig import VenueRig
from tioc_ros.console.server import Content, Refusal, State
from tioc_ros.files.ball_look import ball_beside, ball_path
from tioc_ros.video.picture import jpeg_bytes

_DOING = {
    "watching": "It is watching the play for the ball.",
    "learning": "It is learning the ball now, which takes a few minutes.",
    "failed": "It cannot learn the ball just now. The disk may be full.",
}


class BallCard:
    def __init__(self, content: Content, rig: VenueRig) -> None:
        self._content, self._rig = content, rig
        self._read: tuple[Path, float] | None = None
        self._is_learned, self._tapped = False, 0.0
        content.instant_actions |= {"tap_ball": self.tap_ball, "ball_picture": self.ball_picture}

    @property
    def _shown(self) -> float:
        return self._content.pictures.get("ball-still", (0.0, b""))[0]

    def ball_picture(self) -> None:
        if not len(self._rig.snapshot.people_m):
            raise Refusal("Wait until there are players on the court.")
        self._tapped = self._shown
        self._rig.topics.tap_ball(-1.0, -1.0)

    def tap_ball(self, picture: float, across: float, down: float) -> None:
        """`picture` is the version that was tapped. A second tap on it, from any tablet, would land on the next."""
        if picture == self._shown != self._tapped:
            self._tapped = picture
            self._rig.topics.tap_ball(across, down)

    def state(self, points_path: Path) -> State | None:
        snapshot = self._rig.snapshot
        if snapshot.ball_jpeg:
            self._content.show("ball-still", snapshot.ball_jpeg)
        if not (stage := snapshot.values("film").get("ball_study")):
            return None
        self._show_examples(points_path)
        known = "It takes these for the ball." if self._is_learned else "It has not learned the ball yet."
        taps = int(snapshot.values("film").get("ball_taps", 0))
        return {"text": f"{known} {_DOING.get(stage, '')}".strip(), "learned": self._is_learned, "taps": taps}

    def _show_examples(self, points_path: Path) -> None:
        changed_s = 0.0
        with suppress(OSError):
            changed_s = ball_path(points_path).stat().st_mtime
        if self._read != (points_path, changed_s):
            self._read, ball = (points_path, changed_s), ball_beside(points_path)
            self._is_learned = ball is not None
            if ball:
                self._content.show("ball-examples", jpeg_bytes(ball.gallery(), 90))
