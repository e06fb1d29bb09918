"""A model that has learned nothing, so that a joystick can drive the rig while a lesson is recorded."""

from typing import Any, ClassVar, cast

import numpy as np

from tioc_ros.camera.model import Activity, Learned, Model, Situation
from tioc_ros.camera.world.recording import PRESENCE_SIZE, Frame
from tioc_ros.settings.camera import AXES, Court, Limits
from tioc_ros.settings.resolved import Settings


class _NoMethod:
    """A `Learned` that is its own `Predictor`. It always reports an empty court, so it is never asked for shots."""

    method: ClassVar[str] = "manual"
    axes = AXES
    notes: ClassVar[list[str]] = []

    def predictor(self, model: Model, settings: Settings) -> Any:
        return self

    def reset(self) -> None:
        """There is no past to forget."""

    def observe(self, frame: Frame) -> Situation:
        return Situation(Activity.EMPTY)


def untrained_model(court: Court) -> Model:
    learned = cast(Learned, _NoMethod())
    return Model(learned, court, Limits(), (-180.0, 180.0), 0.0, np.zeros(PRESENCE_SIZE + 1), False, {})
