"""The one set of settings that every node of a game gets, so that they agree on the limits and the delay."""

from pathlib import Path
from typing import Any

from tioc_ros.files.model import read_model
from tioc_ros.files.points import read_points
from tioc_ros.rigs.servo import pan_range_deg, usable_steps
from tioc_ros.rigs.sim.head import SimulatedHead
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.server import LOOPBACK, free_port
from tioc_ros.settings.head import HeadSimulation
from tioc_ros.settings.section import Overrides
from tioc_ros.settings.vision import Video
from tioc_ros.workflows.rig_plan import checked_rig
from tioc_ros.workflows.run import make_policy

JOYSTICK_ROOM_DEG = 15.0


def game_settings(overrides: Overrides, model_path: Path | None) -> dict[str, Any]:
    """Fill in what follows from the model and the head. Raises now what would make a node respawn for ever."""
    settings = dict(overrides)
    if points := Video().overridden(settings).points:
        read_points(Path(points).expanduser())
    if model_path:
        policy = make_policy(read_model(model_path), settings)
        left_deg, right_deg = policy.pan_range_deg
        play = {"limits.min_pan_deg": left_deg - JOYSTICK_ROOM_DEG, "limits.max_pan_deg": right_deg + JOYSTICK_ROOM_DEG}
        settings = play | policy.limits.as_overrides() | settings
    rig = checked_rig(settings)
    settings["limits.min_pan_deg"], settings["limits.max_pan_deg"] = pan_range_deg(rig.limits)
    if rig.head.url:
        settings["limits.max_speed_deg_s"] = max(usable_steps(rig.head, rig.limits).values())
        settings.setdefault("control.delay_s", rig.head.delay_s)
    return settings


def with_simulated_head(overrides: Overrides) -> dict[str, Any]:
    """Put the simulated head in the place of any real one."""
    kept = {name: value for name, value in overrides.items() if not name.startswith(("head.", "joints."))}
    simulation = HeadSimulation().overridden(kept)
    port = simulation.port or free_port(simulation.protocol)
    head = matching_head(SimulatedHead(simulation), f"{simulation.protocol}://{LOOPBACK}:{port}")
    return kept | head.as_overrides() | {"sim.port": port, "control.delay_s": head.delay_s}
