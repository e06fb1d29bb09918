"""Settings of the live method. The defaults need no tuning; the switches serve research."""

from dataclasses import dataclass
from typing import ClassVar

from tioc_ros.settings.section import Section, setting


@dataclass(frozen=True)
class Live(Section):
    """How the live method is trained."""

    prefix: ClassVar[str] = "live"
    accel_over_operator: float = setting(0.95, "RMS acceleration to aim for, over the operator's.", bounds=(0.1, 100))
    moves_while_resting: float = setting(0.04, "Share of the operator's rests in which to allow motion.", bounds=(0, 1))
    history: bool = setting(True, "Use the past. False sees one frame at a time.")
    networks: bool = setting(True, "Let validation choose networks. False keeps the forecast linear.")
    game: bool = setting(True, "Learn W from the game's objective. False leaves out its dist² term.")
