"""The controller: a lifecycle node from players to commands for the head."""

import gc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from tioc_ros.camera.control.takeover import REQUESTS, Takeover
from tioc_ros.camera.methods.untrained import untrained_model
from tioc_ros.camera.model import reframed
from tioc_ros.camera.policy import Command, Mode
from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault
from tioc_ros.files.model import read_model
from tioc_ros.nodes.diagnostics import Diagnostics
from tioc_ros.nodes.inputs import Lockstep, Subscriptions
from tioc_ros.nodes.kept_mode import KeptMode
from tioc_ros.nodes.lifecycle import SUCCESS, ManagedNode
from tioc_ros.nodes.live_loop import LiveLoop
from tioc_ros.nodes.lockstep import LOSSLESS
from tioc_ros.nodes.markers import MARKERS_TOPIC, scene_markers
from tioc_ros.nodes.messages import joints_message
from tioc_ros.nodes.ownership import PERSON, STOP_JOINT
from tioc_ros.nodes.parameters import declare_argument, declare_settings
from tioc_ros.nodes.runner import run_node, steady_timer
from tioc_ros.rigs.claim import claim_topic
from tioc_ros.settings.axes import Tilt, Zoom
from tioc_ros.settings.camera import Control, Court, Limits, Mount
from tioc_ros.settings.joystick import Joystick
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.topics import Topics
from tioc_ros.workflows.run import make_policy

DIAGNOSTICS_PERIOD_S = 0.5
MARKERS_PERIOD_S = 0.1
_SUMMARIES = {
    Mode.TRACKING: "Following the play",
    Mode.STALE: "Waiting for players",
    Mode.EMPTY: "The court is empty; holding",
    Mode.IDLE: "No game is on; resting",
    Mode.WIDE: "Following the play, zoomed right out",
    Mode.SHOT: "On a saved shot until resume is called",
    Mode.HOLD: "Holding until resume is called",
    Mode.HOME: "At home, or on the way",
    Mode.MANUAL: "A person has the camera",
}


class Controller(ManagedNode):
    """Configuring reads the model and the parameters. Commands flow while it is active, and end at rest."""

    def __init__(self) -> None:
        super().__init__("controller")
        self._configured = False
        self._loop: LiveLoop | None = None
        self._inputs: Subscriptions | None = None
        self._command: Command | None = None
        self._kept_mode = KeptMode(self)
        declare_argument(self, "model", "", "The model file.")
        declare_argument(self, "manual", False, "Use no model: only a person moves the head.")
        declare_argument(self, "wait_for_head", False, "Send nothing until the head's pan has been heard.")
        declare_argument(self, "lockstep", False, "Tick by the player's schedule, not by a clock.")
        sections = Control, Mount, Topics, Joystick, Tilt, Zoom
        self._settings = declare_settings(self, *sections, from_model=[Limits, Court], on_change=self._take_settings)
        for name, mode in REQUESTS.items():
            self.create_service(Trigger, f"~/{name}", partial(self._on_request, mode))
        self._diagnostics = Diagnostics(self)
        self._markers = self.create_publisher(MarkerArray, MARKERS_TOPIC, 1)
        steady_timer(self, DIAGNOSTICS_PERIOD_S, self._report)
        steady_timer(self, MARKERS_PERIOD_S, self._draw)
        self._start_unless_managed()

    def on_configure(self, state: Any) -> Any:
        return self._attempt(self._configure)

    def on_activate(self, state: Any) -> Any:
        return self._attempt(self._activate)

    def on_deactivate(self, state: Any) -> Any:
        if running := self._loop or self._inputs:
            running.close()
            self._claim.close()
        self._loop = self._inputs = None
        return SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        if self._configured:
            self._commands.wait_for_all_acked(Duration(seconds=0.2))
            self.destroy_publisher(self._commands)
        self._configured = False
        return SUCCESS

    def on_shutdown(self, state: Any) -> Any:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        if self._inputs:
            self.trigger_deactivate()
        self.on_cleanup(None)
        super().destroy_node()

    def _argument(self, name: str) -> Any:
        return self.get_parameter(name).value

    def _configure(self) -> None:
        manual, path = self._argument("manual"), self._argument("model")
        if not manual and not path:
            raise InputError("set the parameter 'model' to a file from tioc train")
        self._model = untrained_model(self._settings.court) if manual else read_model(Path(path))
        self._policy = make_policy(self._model, self._settings)
        limits = self._policy.limits
        top_speeds_deg_s = {name: axis.limits.max_speed_deg_s for name, axis in self._policy.axes.items()}
        self._takeover = Takeover(self._settings.joystick, top_speeds_deg_s, has_model=not manual)
        self._takeover.request(Mode.HOLD if manual else self._kept_mode.read())
        self._topics = self._settings.topics
        qos = LOSSLESS if self._argument("lockstep") else 10
        self._commands = self.create_publisher(JointState, self._topics.command, qos)
        self.get_logger().info(
            f"Method: {self._model.learned.method}{', trained on simulated play' * self._model.simulated}. "
            f"Limits: {limits.max_speed_deg_s:g} deg/s, {limits.max_accel_deg_s2:g} deg/s^2."
        )
        self._configured = True
        gc.freeze()

    def _activate(self) -> None:
        topic = self._commands.topic_name
        self._claim = claim_topic(self.context.get_domain_id(), topic, self.get_fully_qualified_name())
        if self._argument("lockstep"):
            self._inputs = Lockstep(self, self._topics, self._policy, self._send)
        else:
            wait = self._argument("wait_for_head")
            self._loop = LiveLoop(self, self._topics, self._policy, self._takeover, self._send, wait, self._command)
            self._inputs = self._loop.inputs

    def _take_settings(self, settings: Settings, names: set[str]) -> bool:
        """While it runs live, it takes only a new framing: it brakes, and goes on from where it is."""
        if self._configured and not (self._loop and names == {"control.framing"}):
            return False
        if self._loop and (framing := settings.control.framing) != self._policy.control.framing:
            has_head = settings.head.url or self._argument("wait_for_head")
            policy = make_policy(self._model, settings if has_head else reframed(settings, framing))
            self.on_deactivate(None)
            self._policy = policy
            self._activate()
        self._settings = settings
        return True

    def _send(self, command: Command, signature: str = "", is_stop: bool = False) -> None:
        joints = command.joints | ({STOP_JOINT: (0.0, 0.0)} if is_stop else {})
        message = joints_message(command.time_s, self._topics.joint, joints)
        message.header.frame_id = signature
        self._commands.publish(message)
        earlier, self._command = self._command, command
        if self._loop and earlier and earlier.mode is not command.mode:
            self._report()

    def _on_request(self, mode: Mode | None, request: Trigger.Request, response: Trigger.Response) -> Any:
        if self._loop is None:
            return Trigger.Response(success=False, message="the controller is not active")
        if refusal := self._takeover.request(mode):
            return Trigger.Response(success=False, message=refusal)
        self._keep_mode()
        return Trigger.Response(success=True, message=self._summary(mode or Mode.TRACKING))

    def _keep_mode(self) -> None:
        if self._loop and not self._argument("manual"):
            self._kept_mode.write(self._takeover.standing_mode)

    def _report(self) -> None:
        self._keep_mode()
        mode = self._command.mode if self._command else Mode.STALE
        doing = f"{self._summary(mode)}."
        self._diagnostics.report(self._faults(mode, doing), doing, self._figures())

    def _summary(self, mode: Mode) -> str:
        if mode in (Mode.TRACKING, Mode.IDLE) and self._policy.control.framing == "court":
            return "Showing the whole court"
        reason = self._policy.activity.value if mode is Mode.IDLE else ""
        return f"{_SUMMARIES[mode]}, as {reason}" if reason else _SUMMARIES[mode]

    def _faults(self, mode: Mode, doing: str) -> Iterator[Fault]:
        if self._inputs is None:
            yield self._failure or Code.CONTROLLER_INACTIVE.fault()
            return
        if self._loop and (owner := self._loop.other_owner) not in ("", PERSON):
            yield Code.HEAD_IN_USE.fault(what="The head", holder=owner)
        if self._loop and self._loop.waiting_for_head:
            yield Code.WAITING_FOR_HEAD.fault(joint=self._topics.joint, topic=self._topics.head)
        if self._takeover.fault:
            yield Code.JOYSTICK_UNFIT.fault(cause=self._takeover.fault)
        if mode is Mode.STALE:
            cause = self._policy.frame_filter.last_rejection
            yield Code.PLAYERS_DROPPED.fault(cause=cause) if cause else Code.NO_PLAYERS.fault()
        if notes := self._policy.notes:
            yield Code.TRACKING_IMPAIRED.fault(doing=doing, notes=" ".join(notes))

    def _figures(self) -> dict[str, object]:
        if self._inputs is None:
            return {}
        figures: dict[str, object] = {
            "frames": self._inputs.frame_count,
            "framing": self._policy.control.framing,
            "rejected_frames": self._policy.frame_filter.rejected_frames,
            "last_rejection": self._policy.frame_filter.last_rejection,
            "missed_ticks": self._loop.grid.missed_ticks if self._loop else 0,
        }
        if command := self._command:
            figures["mode"] = command.mode.value
            figures |= {name: f"{getattr(command, name):.2f}" for name in ("pan_deg", "speed_deg_s", "aim_deg")}
            others = {"tilt_deg": command.tilt, "fov_deg": command.zoom}
            figures |= {name: f"{joint[0]:.2f}" for name, joint in others.items() if joint}
        return figures

    def _draw(self) -> None:
        if self._inputs and self._markers.get_subscription_count():
            stale = self._command is None or self._command.mode is Mode.STALE
            people = None if stale else self._inputs.people
            self._markers.publish(scene_markers(self._model.court, self._policy, people, self._command))


def main() -> int:
    return run_node(Controller)


if __name__ == "__main__":
    raise SystemExit(main())
