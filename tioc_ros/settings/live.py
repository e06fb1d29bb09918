"""Settings of the live method. The defaults need no tuning; the switches serve research."""

from dataclasses import dataclass

from tioc_ros.settings.section import Section, setting


@dataclass(frozen=True)
class Live(Section):
    """How the live method is trained."""

    prefix = "live"
    accel_over_operator: float = setting(
        1.17, "The most RMS acceleration to allow, over the operator's.", bounds=(0.1, 100)
    )
    moves_while_resting: float = setting(0.05, "Share of the operator's rests in which to allow motion.", bounds=(0, 1))
    history: bool = setting(True, "Use the past. False sees one frame at a time.")
    networks: bool = setting(True, "Train networks. False keeps the forecast linear.")
    game: bool = setting(True, "Learn the rig's best path, as the game asks. False imitates the operator's own.")
    builtin: bool = setting(True, "Start from the built-in model. False learns from the recordings alone.")
