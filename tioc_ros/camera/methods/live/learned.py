"""The live method's parameters, and its predictor."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.planner import Smoothing
from tioc_ros.camera.features.activity import ActivityMonitor
from tioc_ros.camera.features.inputs import FeatureSet
from tioc_ros.camera.features.stream import FeatureStream, Inputs
from tioc_ros.camera.methods.live.forecaster import Forecaster, path_at
from tioc_ros.camera.methods.live.targets import PanLimits
from tioc_ros.camera.model import Activity, Model, Situation
from tioc_ros.camera.world.field import has_keepers, in_goal_area
from tioc_ros.camera.world.recording import PRESENCE_SIZE, Frame
from tioc_ros.camera.world.shot import geometry_of, shots_along
from tioc_ros.camera.world.viewpoint import Viewpoint, bearing_scale_deg
from tioc_ros.settings.camera import AXES
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.sports import SPORTS

PRESENCE_NOTE = (
    "Only presence vectors are in use. They show no player's own motion and cannot tell referees from players; "
    "positions, both in training and now, give less error."
)
FEATURES_OF = {"presence": "presence", "people": "positions", "ball": "positions"}
"""The kinds of input, poorest first, and the feature set of each."""
_BALL_LOST_S = 20.0
_ONLY_SAMPLE = np.zeros(1, np.int64)


@dataclass(frozen=True)
class LiveParameters:
    """A forecaster for each kind of input and each axis that the training data had.

    The pan's gives a bearing and the zoom's a field of view, both in the bearing units of features/signals.py. The
    tilt's gives the y that is looked at, from −1 to 1 across the field.
    """

    method: ClassVar[str] = "live"
    features: Mapping[str, FeatureSet]
    forecasters: Mapping[str, Mapping[str, Forecaster]]
    least_players: int = 0
    """Fewer people than this are no game. 0 follows anyone."""

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(axis for axis in AXES if all(axis in of_input for of_input in self.forecasters.values()))

    def predictor(self, model: Model, settings: Settings) -> "LivePredictor":
        return LivePredictor(self, model, settings)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        described: dict[str, Any] = {kind: {} for kind in self.forecasters}
        arrays: dict[str, NDArray[Any]] = {}
        for kind, of_input in self.forecasters.items():
            for axis, forecaster in of_input.items():
                described[kind][axis], own = forecaster.to_stored()
                arrays |= {f"{kind}.{axis}.{name}": array for name, array in own.items()}
        features = {name: asdict(one) for name, one in self.features.items()}
        return {"features": features, "forecasters": described, "least_players": self.least_players}, arrays

    @classmethod
    def from_stored(cls, described: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> "LiveParameters":
        features = {name: FeatureSet.from_json(one) for name, one in described["features"].items()}
        forecasters = {
            kind: {
                axis: Forecaster.from_stored(
                    one,
                    {name: arrays[f"{kind}.{axis}.{name}"] for name in ("linear", "networks")},
                    features[FEATURES_OF[kind]],
                )
                for axis, one in of_input.items()
            }
            for kind, of_input in described["forecasters"].items()
        }
        parameters = cls(features, forecasters, int(described["least_players"]))
        if "presence" not in forecasters or "pan" not in parameters.axes or features["presence"].person:
            raise ValueError("it has no forecaster of the pan")
        return parameters


class LivePredictor:
    """Keeps the features up to date with every frame, and forecasts from the newest when asked for shots."""

    def __init__(self, parameters: LiveParameters, model: Model, settings: Settings) -> None:
        court, limits = model.court_at(settings.court), settings.limits
        centre_deg, self._half_span_deg = bearing_scale_deg(court)
        self._geometry = geometry_of(court, Viewpoint.of(court, centre_deg))
        crossing_s = np.array([PanLimits.of(limits, self._half_span_deg).crossing_s])
        # The depth is needed even without tilt, by a head that is mounted elsewhere.
        used = {"tilt", *settings.control.axis_names} if settings.mount.y_m is not None else settings.control.axis_names
        self._forecasters = {
            kind: {axis: one.for_rigs(crossing_s) for axis, one in axes.items() if axis in used}
            for kind, axes in parameters.forecasters.items()
        }
        self._streams = {name: FeatureStream(features, court) for name, features in parameters.features.items()}
        # A model that has never seen a keeper would take one for a player left behind with the ball.
        self._hides_keepers = model.has_operator and has_keepers(court) and not has_keepers(model.court)
        self._court, least = court, parameters.least_players
        self._monitor = ActivityMonitor(least, SPORTS[court.sport].own_halves) if least else None
        self._kind, self._situation = "presence", Situation(Activity.EMPTY)
        self._inputs: Inputs | None = None
        self._paths: dict[str, Floats] = {}
        self.reset()
        # Load the compiled code now, so that the first frame is as quick as the rest.
        for frame in (Frame(0.0, presence=np.ones(PRESENCE_SIZE)), Frame(1.0, people=np.ones((1, 3)))):
            self.observe(frame)
            if self._inputs:
                self.shots(np.ones(1))
        self.reset()

    @property
    def notes(self) -> list[str]:
        return [PRESENCE_NOTE] if self._kind == "presence" else []

    def reset(self) -> None:
        self._frame_s = self._ball_s = -math.inf

    def observe(self, frame: Frame) -> Situation:
        has_players = frame.people is not None or frame.presence is not None
        if not has_players and (self._kind == "presence" or "ball" not in self._forecasters):
            return self._situation
        if frame.ball is not None and len(frame.ball) and "ball" in self._forecasters:
            self._ball_s = frame.time_s
        kind = "ball" if frame.time_s - self._ball_s < _BALL_LOST_S else "people"
        kind = kind if kind in self._forecasters and (frame.people is not None or not has_players) else "presence"
        elapsed_s = frame.time_s - self._frame_s if FEATURES_OF[kind] == FEATURES_OF[self._kind] else math.inf
        stream = self._streams[FEATURES_OF[kind]]
        self._kind, self._frame_s, self._paths = kind, frame.time_s, {}
        if self._hides_keepers and frame.people is not None:
            frame = frame._replace(people=frame.people[~in_goal_area(frame.people, self._court)])
        self._inputs = stream.push(frame, elapsed_s)
        self._situation = Situation(Activity.PLAY if self._inputs else Activity.EMPTY)
        if self._monitor and kind != "presence":
            if math.isinf(elapsed_s):
                self._monitor.reset()
            situation = self._monitor.update(stream, elapsed_s)
            self._situation = situation if self._inputs else self._situation
        return self._situation

    def shots(self, time_s: Floats) -> Floats:
        bearing, y, fov = self.path("pan", time_s), self.path("tilt", time_s), self.path("zoom", time_s)
        return shots_along(bearing * self._half_span_deg, y, fov * self._half_span_deg, self._geometry)

    def path(self, axis: str, time_s: Floats) -> Floats:
        """Return one forecaster's output at these times, or zeros if that axis has none."""
        forecaster = self._forecasters[self._kind].get(axis)
        if not (forecaster and self._inputs):
            return np.zeros(len(time_s))
        if axis not in self._paths:
            self._paths[axis] = forecaster.forecast(self._inputs, _ONLY_SAMPLE)[0]
        return path_at(forecaster.horizons_s, self._paths[axis], time_s - self._frame_s)

    def smoothing(self, axis: str) -> Smoothing:
        return self._forecasters[self._kind][axis].smoothing
