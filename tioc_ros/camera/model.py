"""A trained model, and the two interfaces that every method implements: `Learned` and `Predictor`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.control.planner import Smoothing
from tioc_ros.camera.world.recording import Frame
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.settings.camera import FRAMINGS, Court, Limits
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides
from tioc_ros.settings.sports import SPORTS

WHOLE_COURT_DEG = 140.0


class Activity(Enum):
    """What is happening on the court. Every value but PLAY's is the reason, shown to users, why the camera rests."""

    PLAY = ""
    EMPTY = "the court is empty"
    TOO_FEW = "too few people are on the court"
    STANDING = "the players are standing about"
    WARM_UP = "the teams are warming up at their own ends"


class Situation(NamedTuple):
    activity: Activity
    resting_x: float | None = None
    """Where along the field to rest meanwhile, from −1 to 1. None means home."""


class Predictor(Protocol):
    """A method's running state: it takes frames and predicts shots, which the policy turns into commands."""

    @property
    def notes(self) -> list[str]:
        """Warnings for the user, in plain words."""

    def reset(self) -> None:
        """Forget the past: a new sequence starts."""

    def observe(self, frame: Frame) -> Situation:
        """Take a valid frame, in time order, and say whether play is on. A sequence's first frame has the players."""

    def shots(self, time_s: Floats) -> Floats:
        """Return the shots wanted, (times, 3) as in world/shot.py, at times on the frames' clock."""

    def smoothing(self, axis: str) -> Smoothing:
        """Return how steadily that axis should follow the shots."""


class Learned(Protocol):
    """One method's parameters. Its class also has `from_stored`, the inverse of `to_stored`."""

    method: ClassVar[str]

    @property
    def axes(self) -> tuple[str, ...]:
        """The names of the axes that it has learned."""

    def predictor(self, model: "Model", settings: Settings) -> Predictor:
        """Return a new predictor for the field and limits in `settings`, with its compiled code already loaded."""

    def to_stored(self) -> tuple[dict[str, Any], Mapping[str, NDArray[Any]]]:
        """Return everything that a file must hold: a description for JSON, and numeric arrays."""


@dataclass(frozen=True)
class Model:
    """What training gives: a method's parameters, and the field, tripod and limits that they were learned for."""

    learned: Learned
    court: Court
    """The field that it learned on, with the operator's place."""
    limits: Limits
    pan_range_deg: tuple[float, float]
    """The pans that the operator used, with a margin."""
    zero_bearing_deg: float
    """The bearing that the operator faced at zero pan, as estimated from where the players were."""
    regression: Floats
    """The paper's baseline, (15,): weights on the presence vector, then the offset."""
    simulated: bool
    summary: Mapping[str, str | float | int | bool]
    """What the trainer found, for people to read."""
    zero_tilt_deg: float = 0.0
    """The operator's true tilt at a reading of zero, estimated likewise."""
    fingerprints: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """Hashes of the training play, by which an evaluation detects that it is testing on that play."""
    has_operator: bool = True
    """False if it was trained with no operator's pan. It then has no tripod, and zero pan faces the field's centre."""

    def resolve(self, overrides: Overrides | Settings) -> Settings:
        """Return the settings to run with: this model's court and limits hold where the user gives none."""
        settings = Settings.of(overrides).with_defaults(self.court.as_overrides() | self.limits.as_overrides())
        # Where the whole court must fit, its size and the mount decide the width.
        shows_all = SPORTS[settings.court.sport].own_halves or settings.control.framing == "court"
        return settings.with_defaults({"zoom.max_deg": WHOLE_COURT_DEG}) if shows_all else settings

    def court_at(self, venue: Court) -> Court:
        """Return `venue` with the operator at the same place in proportion."""
        size = {"court.sport": venue.sport, "court.length_m": venue.length_m, "court.width_m": venue.width_m}
        return self.court.overridden(size) if self.has_operator else venue

    @property
    def viewpoint(self) -> Viewpoint:
        return Viewpoint.of(self.court, self.zero_bearing_deg, self.zero_tilt_deg)


def reframed(settings: Settings, framing: str) -> Settings:
    """Return a virtual head's settings with another framing, and the zoom's range opened for it."""
    zoom = {"zoom.min_deg": settings.zoom.min_deg * min(1.0, FRAMINGS[framing])}
    zoom["zoom.max_deg"] = WHOLE_COURT_DEG if framing == "court" else settings.zoom.max_deg
    return settings.changed({"control.framing": framing, **zoom})
