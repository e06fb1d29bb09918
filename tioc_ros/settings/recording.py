"""Settings of how recordings are checked when they are loaded, and of those that the rig keeps."""

from dataclasses import dataclass

from tioc_ros.settings.section import Section, setting


@dataclass(frozen=True)
class Checks(Section):
    """What is done to a recording before it is used."""

    prefix = "checks"
    mistakes: bool = setting(True, "Refuse a recording that seems to have wrong units, axes or clocks.")
    clocks: bool = setting(True, "Find and correct a constant offset between the pan's clock and the players'.")
    place: bool = setting(True, "Estimate the operator's place from the lesson, if the stated one does not fit it.")


@dataclass(frozen=True)
class Keep(Section):
    """What the rig keeps of the games that it films, for `tioc train` to learn from."""

    prefix = "keep"
    folder: str = setting("", "Where to keep the places of the players and the ball. Empty keeps nothing.")
    budget_gb: float = setting(0.5, "The most disk to use. The oldest play goes first.", "GB", (0.001, 1000))
