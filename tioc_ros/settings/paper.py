"""Settings of the paper's method: the lattice and its solver."""

from dataclasses import dataclass

from tioc_ros.errors import InputError
from tioc_ros.settings.section import Section, setting


@dataclass(frozen=True)
class Paper(Section):
    """The lattice game of `--method paper`."""

    prefix = "paper"
    angles: int = setting(61, "Pan angles on the lattice.", bounds=(5, 201))
    speeds: int = setting(5, "Classes of the operator's speed; odd, so that one is rest.", bounds=(3, 11))
    cell_deg: float | None = setting(
        None, "Step between angles. Unset, 1 degree, or more if the operator's range needs it.", "deg", (0.05, 30)
    )
    centre_deg: float | None = setting(
        None, "The middle angle. Unset, the middle of the operator's range.", "deg", (-720, 720)
    )
    tick_s: float | None = setting(
        None, "Time per step. Unset, the shortest at which whole cells express the rig's limits.", "s", (0.01, 1)
    )
    solver: str = setting(
        "newton", "Annealed Newton, or the paper's Algorithms 1 and 2 (slow).", choices=("newton", "gradient")
    )
    gap_deg2: float = setting(0.01, "Duality gap per step at which training stops.", "deg^2", (1e-4, 100))
    max_training_steps: int | None = setting(
        None,
        "Past this many ticks, w is learned from evenly spread pieces of the play. Unset, from all of it.",
        bounds=(400, 10**9),
    )
    max_iterations: int = setting(400, "Iterations after which training gives up, with a warning.", bounds=(1, 10**6))
    penalty_s: float = setting(
        30.0, "Relaxes the moments: the penalty on w is this over the length of the training data.", "s", (0.01, 1e6)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.speeds % 2 == 0:
            raise InputError(f"paper.speeds must be odd, not {self.speeds}")
