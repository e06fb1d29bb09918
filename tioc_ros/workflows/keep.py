"""Keeping the play that a rig sees, as recordings with no pan."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.frame_filter import FOREIGN_CLOCK_S, FrameFilter
from tioc_ros.camera.model import Activity
from tioc_ros.camera.world.recording import SEQUENCE_GAP_S, BallCandidates, Detections, Frame, Recording
from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault
from tioc_ros.files.kept import make_room, new_kept_path, write_kept
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.settings.resolved import Settings

SAVE_PERIOD_S = 10.0
_LONGEST_S = 300.0
_LEAST_PLAY_S = 10.0
# Long enough to bridge a free throw.
_LONGEST_PAUSE_S = 10.0
# An upper bound on one row of a CSV file.
_ROW_BYTES = 50


@dataclass
class _Stretch:
    """A recording that is still growing. Its frames are keyed by their time since `start_s`."""

    start_s: float
    players: dict[float, Floats] = field(default_factory=dict)
    ball: dict[float, Floats] = field(default_factory=dict)
    played_s: float = 0.0
    size_bytes: int = 0
    path: Path | None = None


class Keeper:
    """Collects frames while the built-in model sees a game, and saves them within the budget."""

    def __init__(self, settings: Settings, simulated: bool = False) -> None:
        self.folder, self._budget_bytes = Path(settings.keep.folder).expanduser(), settings.keep.budget_gb * 1e9
        model, self._court = read_model(BUILTIN), settings.court
        self._predictor, self._simulated = model.learned.predictor(model, settings), simulated
        # Frames that waited while the disk was written are as good as any.
        self._frame_filter = FrameFilter(replace(settings.control, stale_after_s=FOREIGN_CLOCK_S))
        self._stretch: _Stretch | None = None
        self._seen_s = self._playing_s = -math.inf
        self.fault: Fault | None = None
        """Why the latest play was not kept. Filming goes on regardless, so nothing is raised."""

    def add(self, frame: Frame, now_s: float, clock_s: float) -> None:
        """Take a frame. It arrived at `now_s` by the clock of its stamp, and at `clock_s` by a monotonic clock."""
        for time_s, people, _, ball in self._frame_filter.admit([frame], now_s, clock_s):
            self._end_if_due(time_s)
            if people is not None:
                self._watch(time_s, people)
            if stretch := self._stretch:
                for frames, rows in ((stretch.players, people), (stretch.ball, ball)):
                    if rows is not None:
                        frames[round(time_s - stretch.start_s, 4)] = rows.round(2)
                        stretch.size_bytes += _ROW_BYTES * max(len(rows), 1)

    def save(self, clock_s: float) -> None:
        """Put what has come on the disk. Call this every SAVE_PERIOD_S, and at the end."""
        self._write()
        if clock_s - self._playing_s > _LONGEST_PAUSE_S:
            self._stretch = None

    def _watch(self, time_s: float, people: Floats) -> None:
        elapsed_s, self._seen_s = time_s - self._seen_s, time_s
        if elapsed_s > SEQUENCE_GAP_S:
            self._predictor.reset()
            elapsed_s = 0.0
        if self._predictor.observe(Frame(time_s, people)).activity is Activity.PLAY:
            self._stretch, self._playing_s = self._stretch or _Stretch(time_s), time_s
            self._stretch.played_s += elapsed_s

    def _end_if_due(self, time_s: float) -> None:
        if (stretch := self._stretch) and (
            time_s - self._playing_s > _LONGEST_PAUSE_S
            or time_s - stretch.start_s > _LONGEST_S
            # Its earlier version is on the disk while it is written.
            or stretch.size_bytes > self._budget_bytes / 4
        ):
            self._write()
            self._stretch = None

    def _write(self) -> None:
        stretch = self._stretch
        if stretch is None or stretch.played_s < _LEAST_PLAY_S:
            return
        if not any(map(len, stretch.ball.values())):
            self.fault = Code.KEPT_NO_BALL.fault()
            return
        players = Detections.from_frames(np.array(list(stretch.players)), list(stretch.players.values()))
        ball = BallCandidates.from_frames(np.array(list(stretch.ball)), list(stretch.ball.values()))
        try:
            stretch.path = stretch.path or new_kept_path(self.folder)
            make_room(self.folder, self._budget_bytes - stretch.size_bytes)
            write_kept(stretch.path, Recording(stretch.path.name, players, None, self._simulated, ball, self._court))
            self.fault = None
        except (InputError, OSError) as error:
            self.fault = Code.KEPT_UNWRITABLE.fault(cause=error)
