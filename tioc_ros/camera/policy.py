"""The control step, from frames to a command. It has no I/O and no clock, so it acts the same live and offline."""

import math
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.axis import AxisController
from tioc_ros.camera.control.frame_filter import FrameFilter
from tioc_ros.camera.control.framing import Framing
from tioc_ros.camera.control.limiter import Envelope, pan_envelope
from tioc_ros.camera.control.look_ahead import LookAhead
from tioc_ros.camera.control.mount import Mounting
from tioc_ros.camera.control.planner import KNOT_TIMES_S
from tioc_ros.camera.model import Activity, Model, Situation
from tioc_ros.camera.world.recording import Frame
from tioc_ros.settings.camera import AXES
from tioc_ros.settings.resolved import Settings

_REPLAN_S = 0.25
# With no game, an aim this near the resting place stays put. The unit is half of the field's length.
_NEAR_ENOUGH_X = 0.3


class Mode(Enum):
    """Why the camera does what it does."""

    TRACKING = "tracking"
    STALE = "stale"
    EMPTY = "empty"
    IDLE = "idle"
    HOLD = "hold"
    HOME = "home"
    MANUAL = "manual"
    WIDE = "wide"
    SHOT = "shot"


class Override(NamedTuple):
    """A person's request: HOLD, HOME, MANUAL at these speeds, WIDE (track, zoomed out) or SHOT (go to `pose_deg`)."""

    mode: Mode
    speed_deg_s: float = 0.0
    tilt_deg_s: float = 0.0
    zoom_deg_s: float = 0.0
    pose_deg: tuple[float | None, ...] = (None, None, None)
    """Pan, tilt and field of view. None holds that axis."""


class HeadState(NamedTuple):
    """A measurement of the real head."""

    time_s: float
    pan_deg: float
    tilt_deg: float | None = None
    fov_deg: float | None = None


class Command(NamedTuple):
    """What the head should be doing `control.delay_s` after `time_s`, and why."""

    time_s: float
    pan_deg: float
    speed_deg_s: float
    mode: Mode
    aim_deg: float
    tilt: tuple[float, float] | None = None
    """The angle and its speed, if that axis is on."""
    zoom: tuple[float, float] | None = None

    @property
    def joints(self) -> dict[str, tuple[float, float]]:
        """The angle and speed of each axis that is on, by name."""
        every = {"pan": (self.pan_deg, self.speed_deg_s), "tilt": self.tilt, "zoom": self.zoom}
        return {name: joint for name, joint in every.items() if joint}


class Policy:
    """Plans over a receding horizon and commands within the limits, whatever it is given.

    Each axis follows the first of `models` that has learned it. Time inside is a count of ticks: the caller's clock
    serves only to tell how old a frame is, so it may jump.
    """

    def __init__(self, models: Sequence[Model], settings: Settings) -> None:
        self.limits, self.control, self.court = settings.limits, settings.control, settings.court
        self.period_s = 1 / self.control.rate_hz
        self._mounting = Mounting(models[0], settings)
        self.viewpoint, self.pan_range_deg = self._mounting.viewpoint, self._mounting.pan_range_deg(self.limits)
        self.axes = {name: self._axis(name, settings) for name in self.control.axis_names}
        self._predictors = [model.learned.predictor(model, settings) for model in models]
        self._looks_ahead = [LookAhead(predictor) for predictor in self._predictors]
        self._source = {name: [name in model.learned.axes for model in models].index(True) for name in self.axes}
        self._framing = Framing(settings, self.viewpoint, keeps_pan=models[0].has_operator)
        self.frame_filter = FrameFilter(self.control)
        # A head whose own picture is the film must show the whole court while nobody can tell it where the play is.
        self._opens_when_blind = bool(settings.head.picture)
        self._states = np.zeros((len(self.axes), 1, 2))
        self.reset()

    def reset(self) -> None:
        """Start a new sequence, at rest at the next measurement or else wherever the policy first aims."""
        self.frame_filter.restart()
        for axis in self.axes.values():
            axis.reset()
        self._mode, self._situation = Mode.STALE, Situation(Activity.EMPTY)
        self._override: Override | None = None
        self._resting_deg: Floats | None = None
        self._tick = self._decision_tick = self._playing_tick = 0
        self._stale_tick, self._newest_s = -1, 0.0

    def step(
        self,
        now_s: float,
        frames: Sequence[Frame] = (),
        head: HeadState | None = None,
        override: Override | None = None,
    ) -> Command | None:
        """Advance one period, given the input since the last. Return None until there is an angle to start from."""
        if not self.advance(self._states, now_s, frames, head, override):
            return None
        pan = self.axes["pan"]
        others = {name: (axis.angle_deg, axis.speed_deg_s) for name, axis in self.axes.items() if axis is not pan}
        return Command(now_s, pan.angle_deg, pan.speed_deg_s, self._mode, pan.aim_deg, **others)

    def advance(
        self,
        states: Floats,
        now_s: float,
        frames: Sequence[Frame] = (),
        head: HeadState | None = None,
        override: Override | None = None,
    ) -> bool:
        """Like `step`, for many ticks: fill `states` (axes, ticks, 2) with angles and speeds, or else return False."""
        if frames:
            self._observe(frames, now_s)
        if head is not None:
            for name, axis in self.axes.items():
                axis.measure(head[1 + AXES.index(name)], now_s - head.time_s, self._tick * self.period_s)
        if override != self._override:
            self._override, self._decision_tick = override, self._tick
        if math.isnan(self.axes["pan"].angle_deg) and override is None and self._stale_tick < 0:
            return False
        done = 0
        while done < states.shape[1]:
            if self._tick >= self._decision_tick:
                self._decide()
            count = min(self._decision_tick - self._tick, states.shape[1] - done)
            for index, axis in enumerate(self.axes.values()):
                axis.advance(states[index, done : done + count])
            self._tick, done = self._tick + count, done + count
        return True

    @property
    def plan_deg(self) -> Floats:
        """The pans planned for the horizon."""
        return np.clip(self.axes["pan"].plan_deg[2:], *self.axes["pan"].limits[:2])

    @property
    def activity(self) -> Activity:
        """What was going on in the newest frame. Its value says why the camera rests."""
        return self._situation.activity

    @property
    def failed_plans(self) -> int:
        return sum(axis.failed_plans for axis in self.axes.values())

    @property
    def notes(self) -> list[str]:
        """What a person should know, in plain words."""
        notes = list(self._predictors[0].notes)
        if self.frame_filter.foreign_clock:
            notes.append("The players' stamps are from another clock, so their age cannot be allowed for.")
        if self.failed_plans:
            notes.append(f"The planner failed {self.failed_plans} times, and braked each time.")
        return notes

    def _axis(self, name: str, settings: Settings) -> AxisController:
        if name == "pan":
            rig = pan_envelope(self.limits)
            play = Envelope(*self.pan_range_deg, *rig[2:])
        else:
            limits = getattr(settings, name)
            rig = play = Envelope(limits.min_deg, limits.max_deg, limits.max_speed_deg_s, limits.max_accel_deg_s2)
        return AxisController(
            rig, play, float(self._mounting.home_deg[AXES.index(name)]), self.period_s, self.control.delay_s
        )

    def _observe(self, frames: Sequence[Frame], now_s: float) -> None:
        for frame in self.frame_filter.admit(frames, now_s, self._tick * self.period_s):
            has_players = frame.people is not None or frame.presence is not None
            if self._tick > self._stale_tick:
                if not has_players:
                    continue
                for predictor, look_ahead in zip(self._predictors, self._looks_ahead, strict=True):
                    predictor.reset()
                    look_ahead.reset()
            self._situation, *_ = [predictor.observe(frame) for predictor in self._predictors]
            self._decision_tick, self._newest_s = self._tick, frame.time_s
            if has_players:
                fresh_s = self.control.stale_after_s + self.control.look_ahead_s
                self._stale_tick = self._tick + math.ceil(fresh_s * self.control.rate_hz) + 1
            if self.activity is Activity.PLAY:
                self._playing_tick = self._tick

    def _decide(self) -> None:
        """Choose the mode, and lay the plans that the next ticks follow."""
        self._decision_tick = self._tick + math.ceil(_REPLAN_S * self.control.rate_hz)
        if self._tick < self._stale_tick:
            self._decision_tick = min(self._decision_tick, self._stale_tick)
        wish = self._override or Override(self._automatic_mode())
        self._mode = wish.mode
        mode = self._automatic_mode() if wish.mode is Mode.WIDE else wish.mode
        pose_deg = self._pose_deg(mode, wish)
        if self._framing.still_deg and self._override is None:
            mode, pose_deg = Mode.SHOT, self._framing.still_deg
        wanted_deg = self._wanted_deg() if mode is Mode.TRACKING else None
        for name, axis in self.axes.items():
            column, source = AXES.index(name), self._source[name]
            if name == "zoom" and wish.mode is Mode.WIDE:
                axis.go_to(axis.limits.high_deg)
            elif wanted_deg is not None:
                smoothing = self._predictors[source].smoothing(name)
                axis.follow(wanted_deg[column], smoothing, self._tick * self.period_s)
            elif (angle_deg := pose_deg[column]) is not None and math.isfinite(angle_deg):
                axis.go_to(angle_deg)
            else:
                axis.turn(wish[1 + column] if mode is Mode.MANUAL else 0.0)  # type: ignore[arg-type]

    def _automatic_mode(self) -> Mode:
        if self._tick >= self._stale_tick:
            return Mode.STALE
        if self.activity is Activity.PLAY:
            return Mode.TRACKING
        if self.activity is not Activity.EMPTY:
            return Mode.IDLE
        return Mode.HOME if self._long_since_play() else Mode.EMPTY

    def _long_since_play(self) -> bool:
        return (self._tick - self._playing_tick) * self.period_s >= self.control.home_after_s

    def _pose_deg(self, mode: Mode, wish: Override) -> Sequence[float | None]:
        """Return the pan, tilt and field of view to go to and rest at. None holds that axis."""
        resting_x = self._situation.resting_x if mode is Mode.IDLE else None
        if resting_x is None:
            self._resting_deg = None
            gives_up = mode in (Mode.STALE, Mode.IDLE) and self._long_since_play()
            if mode is Mode.HOME or gives_up or (mode is Mode.STALE and self._opens_when_blind):
                return [self.axes[name].home_deg if name in self.axes else None for name in AXES]
            return wish.pose_deg if mode is Mode.SHOT else (None, None, None)
        places = np.array([[resting_x + off, 0.0, 0.8] for off in (0.0, -_NEAR_ENOUGH_X, _NEAR_ENOUGH_X)])
        angles_deg, pan = self._framing.compose(self._mounting.angles_deg(places), places[:, 0]), self.axes["pan"]
        # Where it would stop anyway is tried first, so that a short pause in play does not move the picture.
        stop_deg = pan.angle_deg + pan.speed_deg_s * abs(pan.speed_deg_s) / pan.limits.max_accel_deg_s2
        pan_deg = stop_deg if self._resting_deg is None else self._resting_deg[0]
        near = angles_deg[0].min() <= pan_deg <= angles_deg[0].max()
        if self._resting_deg is None or not near:
            self._resting_deg = angles_deg[:, 0].copy()
            self._resting_deg[0] = np.clip(pan_deg if near else angles_deg[0, 0], *self.pan_range_deg)
        # A free throw is no reason to tilt or zoom out.
        return (
            list(self._resting_deg.tolist()) if self._long_since_play() else [float(self._resting_deg[0]), None, None]
        )

    def _wanted_deg(self) -> Floats:
        """Return the angles, (3, KNOTS), at the times when the plan's knots will take effect."""
        time_s = KNOT_TIMES_S + ((self._tick - 1) * self.period_s + self.control.delay_s - self.control.look_ahead_s)
        if self.control.look_ahead_s:
            shots = [one.shots(time_s, self._newest_s) for one in self._looks_ahead]
        else:
            shots = [predictor.shots(time_s) for predictor in self._predictors]
        angles_deg = self._mounting.angles_deg(shots[0])
        if borrowed := [AXES.index(name) for name, source in self._source.items() if source]:
            angles_deg[borrowed] = self._mounting.angles_deg(shots[1])[borrowed]
        return self._framing.compose(angles_deg, shots[0][:, 0])
