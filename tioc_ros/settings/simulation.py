"""Settings of the simulated game."""

from dataclasses import dataclass

from tioc_ros.errors import InputError
from tioc_ros.settings.section import Section, setting

MAX_FRAMES = 3_000_000
MAX_DURATION_S = 24 * 3600


@dataclass(frozen=True)
class Simulation(Section):
    """The simulated game. The defaults are the size of the paper's data set."""

    prefix = "simulate"
    seed: int = setting(0, "Which game to play.", bounds=(0, 2**32), flag="--seed")
    sequences: int = setting(46, "Clips; the first half is for training.", bounds=(2, 10_000), flag="--sequences")
    frames: int = setting(400, "Frames in an average clip.", bounds=(10, MAX_FRAMES), flag="--frames")
    rate_hz: float = setting(60.0, "Frames per second.", "Hz", (2, 240), flag="--rate")

    def __post_init__(self) -> None:
        super().__post_init__()
        frames = self.sequences * self.frames
        if frames > MAX_FRAMES or frames / self.rate_hz > MAX_DURATION_S:
            raise InputError(f"a simulated game has at most {MAX_FRAMES:,} frames and 24 hours; ask for less")
