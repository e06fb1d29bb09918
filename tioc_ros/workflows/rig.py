"""A rig's nodes, and the one set of settings that all get, so that they agree on the court, limits and delay."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.errors import InputError
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.files.points import read_points
from tioc_ros.rigs.axis_settings import driven_axes, limit_settings
from tioc_ros.rigs.sim.head import SimulatedHead
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.server import LOOPBACK, free_port
from tioc_ros.settings.passwords import with_password
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import PASSWORD_VARIABLE
from tioc_ros.workflows.film import film_rig_settings
from tioc_ros.workflows.run import make_policy

JOYSTICK_ROOM_DEG = 15.0

log = logging.getLogger(__name__)


def rig_settings(settings: Settings, model_path: Path | None) -> Settings:
    """Fill in what follows from the model and the head. Raises now what would make a node respawn for ever."""
    settings = with_wide_camera(settings)
    if model_path:
        model = read_model(model_path)
        left_deg, right_deg = make_policy(model, settings).pan_range_deg
        play = {"limits.min_pan_deg": left_deg - JOYSTICK_ROOM_DEG, "limits.max_pan_deg": right_deg + JOYSTICK_ROOM_DEG}
        settings = model.resolve(settings).with_defaults(play)
    axes = driven_axes(settings)
    with_password(settings.head.picture, settings.head.picture_password_variable)
    found = settings.court.as_overrides() | settings.limits.as_overrides()
    found["control.framing"] = settings.given.get("control.framing", "normal")
    for axis in axes.values():
        found |= limit_settings(axis)
    if settings.head.url:
        found["control.delay_s"] = settings.given.get("control.delay_s", settings.head.delay_s)
    for name in [name for name in settings.control.axis_names if name not in axes]:
        log.warning("The rig's file gives the head no %s, so that is left out of control.axes.", name)
        found["control.axes"] = ",".join(axes)
    return settings.changed(found)


def with_wide_camera(settings: Settings) -> Settings:
    """Check the wide camera's settings, and take the court from its points."""
    source, points = settings.video.source, settings.video.points
    if source and not points:
        raise InputError("video:= needs points:=FILE, from tioc calibrate-court")
    if "://" in source:
        with_password(source, PASSWORD_VARIABLE)
    elif source and not source.startswith("/dev/") and not Path(source).expanduser().is_file():
        raise InputError(f"{source}: no such video file")
    return read_points(Path(points).expanduser()).resolve(settings) if points else settings


def with_simulated_head(settings: Settings) -> Settings:
    """Put the simulated head in the place of any real one."""
    kept = {name: value for name, value in settings.given.items() if not name.startswith(("head.", "joints."))}
    port = settings.sim.port or free_port(settings.sim.protocol)
    simulated = SimulatedHead(settings.sim)
    head = matching_head(simulated, f"{settings.sim.protocol}://{LOOPBACK}:{port}")
    kept |= mount_at(simulated.place(settings.court)) if head.picture else {}
    return Settings.of(kept | head.as_overrides() | {"sim.port": port, "control.delay_s": head.delay_s})


def mount_at(viewpoint: Viewpoint) -> dict[str, float]:
    return {f"mount.{name}": float(value) for name, value in asdict(viewpoint).items()}


def has_head(settings: Settings) -> bool:
    return bool(settings.head.url) or settings.joints.output != "none"


def rig_nodes(settings: Settings, model: Path | None, simulated: bool, film: bool) -> dict[str, dict[str, Any]]:
    """Return the executables of a rig, with their parameters. With no model, only a person pans.

    With `film`, the film node finds the players in the detector's place, and waits to be started. It needs no head.
    """
    is_virtual = film and not has_head(settings)
    shared = (
        film_rig_settings(with_wide_camera(settings), model or BUILTIN) if is_virtual else rig_settings(settings, model)
    )
    left_out = ("keep.", "head.picture") if is_virtual else ("keep.",)
    given = {name: value for name, value in shared.given.items() if not name.startswith(left_out)}
    nodes = {"controller": given | {"model": str(model or ""), "manual": not model, "wait_for_head": not is_virtual}}
    if not is_virtual:
        nodes["driver"] = given
    if film:
        head = {} if is_virtual else mount_at(make_policy(read_model(model or BUILTIN), shared).viewpoint)
        nodes["film"] = given | head | {"autostart": False, "model": str(model or BUILTIN)}
    elif shared.video.points:
        nodes["detector"] = given
    if shared.keep.folder:
        nodes["keeper"] = {**shared.given, "simulated": simulated}
    return nodes
