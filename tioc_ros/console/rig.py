"""The rig as the console sees it: what is heard on its topics, and the nodes that a venue needs."""

import math
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.console.processes import ask_for_nodes
from tioc_ros.console.server import explained
from tioc_ros.console.venue import Venue
from tioc_ros.errors import InputError
from tioc_ros.faults import Fault
from tioc_ros.files.model import read_model
from tioc_ros.files.points import read_points
from tioc_ros.node_processes import read_fault
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.topics import Topics
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.view import View
from tioc_ros.workflows.rig import has_head, rig_nodes
from tioc_ros.workflows.run import make_policy

Angles = dict[str, float]
"""pan_deg and, where those axes are on, tilt_deg and fov_deg."""


class NodeStatus(NamedTuple):
    """A node's entry in /diagnostics. Without a fault, `text` says what the node is doing."""

    text: str
    values: dict[str, str]
    fault: Fault | None = None


@dataclass
class Snapshot:
    """The newest message of each topic. Topics that have fallen silent are left out."""

    statuses: dict[str, NodeStatus] = field(default_factory=dict)
    people_m: Floats = field(default_factory=lambda: np.empty((0, 2)))
    ball_m: Floats = field(default_factory=lambda: np.empty((0, 2)))
    angles: Angles = field(default_factory=dict)
    """The head's reading or, without one, the command."""
    head: Angles = field(default_factory=dict)
    film: Angles = field(default_factory=dict)
    """Where the film is cut from the wide picture, in the virtual head's angles."""
    jpegs: dict[str, bytes] = field(default_factory=dict)
    """The previews, wide and film, that have come since the last snapshot."""
    ball_jpeg: bytes = b""
    """Likewise, a picture in which to tap the ball."""
    refused: str = ""
    """For a few seconds, the service that turned down the last request, or "absent" if its node is not running."""

    def values(self, node: str) -> dict[str, str]:
        """Return what a node last reported, which is nothing if it is silent."""
        return self.statuses[node].values if node in self.statuses else {}


class RigTopics(Protocol):
    """What the console needs from its ROS node. Only the server's thread may call it, and no call blocks."""

    topics: Topics

    def listen(self, watched: bool) -> Snapshot: ...

    def call(self, service: str, parameters: dict[str, str] | None = None) -> None:
        """Call a Trigger, such as controller/hold, once its node has taken any `parameters`."""

    def tell(self, settings: dict[str, Any]) -> None: ...

    def nudge(self, right: float, up: float, closer: float) -> None: ...

    def go_to(self, shot: Angles) -> None: ...

    def tap_ball(self, across: float, down: float) -> None:
        """Give the ball's place as shares of the last `ball_jpeg`, or a place outside it. The next one then comes."""


class Layout(NamedTuple):
    """The court and the cameras' places. Without points there is no view, and the court is drawn from above."""

    court: Court
    viewpoint: Viewpoint
    view: View | None

    @classmethod
    def of(cls, settings: Settings, model_path: Path) -> "Layout":
        model, view = read_model(model_path), None
        if settings.video.points and (points := read_points(Path(settings.video.points).expanduser())).size:
            view = calibrate(points, points.size).view
        policy = make_policy(model, settings)
        return cls(policy.court, policy.viewpoint, view)


class LaunchedRig:
    """A rig that something else has started, such as `ros2 launch`, and the latest from its nodes."""

    def __init__(self, topics: RigTopics, layout: Layout | None) -> None:
        self.topics, self.layout, self.snapshot = topics, layout, Snapshot()
        self.expected: tuple[str, ...] = ("controller", "driver")
        """The nodes that should report, since `changed_s`."""
        self.changed_s = time.monotonic()
        self.lesson: Path | None = None

    def last_fault(self, node: str) -> Fault | None:
        """Return why a node last ended, if it is known to have ended since it was asked for."""
        return None


class VenueRig(LaunchedRig):
    """A rig whose nodes the console starts itself, from a venue's files."""

    def __init__(self, topics: RigTopics, venue: Venue) -> None:
        super().__init__(topics, None)
        self._venue, self.expected, self.failure = venue, (), ""
        self._nodes: dict[str, dict[str, Any]] = {}

    def last_fault(self, node: str) -> Fault | None:
        logs = self._venue.logs
        return read_fault(logs / f"{node}.fault.json") if (logs / f"{node}.ended.log").exists() else None

    def run(self, filming: bool) -> None:
        """Start the nodes that the venue's files call for. If not `filming`, end them, which frees the cameras."""
        settings = self._venue.settings().changed(self.topics.topics.as_overrides())
        nodes, self.failure = self._simulated_cameras(settings), ""
        if filming and not self.expected:
            # Until the nodes are asked for, the light says "Starting", however long that takes.
            self.expected, self.changed_s = ("controller",), math.inf
        try:
            own = self._own_nodes(settings) if filming else {}
        except (InputError, OSError) as error:
            own, self.failure = {}, explained(error)
        self.expected, self.changed_s = tuple(own), time.monotonic()
        self._nodes = nodes | own
        ask_for_nodes(self._venue, self._nodes)

    def end_lesson(self) -> None:
        """End the recorder alone. This reads no settings, as the disk may be gone."""
        ask_for_nodes(self._venue, {name: one for name, one in self._nodes.items() if name != "recorder"})
        self.forget_lesson()

    def forget_lesson(self) -> None:
        self.lesson, self.expected = None, tuple(name for name in self.expected if name != "recorder")

    def _simulated_cameras(self, settings: Settings) -> dict[str, dict[str, Any]]:
        if not (self._venue.choices["simulated"] and self._venue.sport):
            return {}
        court = settings.court.as_overrides()
        return {"sim_head": settings.sim.as_overrides() | court, "sim_camera": court}

    def _own_nodes(self, settings: Settings) -> dict[str, dict[str, Any]]:
        model, simulated = self._venue.model, self._venue.choices["simulated"]
        nodes = rig_nodes(settings, model, simulated, film=True)
        shared = Settings.of({name: value for name, value in nodes["controller"].items() if "." in name})
        self.layout = Layout.of(shared, model)
        if self.lesson:
            topics = settings.topics
            taught = {"topics.operator": topics.head if has_head(settings) else topics.command}
            nodes["recorder"] = topics.as_overrides() | taught | {"out": str(self.lesson), "simulated": simulated}
        return nodes
