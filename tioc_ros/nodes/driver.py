"""The driver: a lifecycle node from commands to a real head, which it stops whenever they cease."""

import math
import time
from collections.abc import Iterator
from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import String

from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault
from tioc_ros.files.bag.fields import TILT_JOINT
from tioc_ros.nodes.camera_output import CameraOutput
from tioc_ros.nodes.diagnostics import Diagnostics
from tioc_ros.nodes.joint_output import JointOutput
from tioc_ros.nodes.lifecycle import SUCCESS, ManagedNode
from tioc_ros.nodes.messages import angles_message, any_publisher, joint_from, ros_time_s, stamp_s
from tioc_ros.nodes.ownership import PERSON, STOP_JOINT, UNSIGNED, correction_topic, owner_topic
from tioc_ros.nodes.parameters import declare_settings
from tioc_ros.nodes.runner import run_node, steady_timer
from tioc_ros.rigs.axis_settings import LIMIT_SETTINGS, driven_axes
from tioc_ros.rigs.correction import Correction
from tioc_ros.rigs.watchdog import Senders, Watchdog
from tioc_ros.settings.axes import Tilt, Zoom
from tioc_ros.settings.camera import AXES, Control, Limits
from tioc_ros.settings.head import Head
from tioc_ros.settings.joints import Joints
from tioc_ros.settings.topics import Topics

DIAGNOSTICS_PERIOD_S = 0.5
OWNER_PERIOD_S = 0.05
RANGE_TOLERANCE_DEG = 1.0


class Driver(ManagedNode):
    """It claims the head while it is active. Settings are read once, at the start."""

    def __init__(self) -> None:
        super().__init__("driver")
        self._output: CameraOutput | JointOutput | None = None
        self._settings = settings = declare_settings(self, Head, Joints, Limits, Tilt, Zoom, Control, Topics)
        self._axes, self._topics = driven_axes(settings), settings.topics
        if self.resolve_topic_name(settings.joints.state_topic) == self.resolve_topic_name(self._topics.head):
            raise InputError("topics.head is where the driver publishes, so it must differ from joints.state_topic")
        timeout_s, delay_s = settings.head.command_timeout_s, settings.control.delay_s
        self._watchdogs = {name: Watchdog(timeout_s, delay_s) for name in self._axes}
        self._senders, self._corrections = Senders(), {name: Correction() for name in AXES}
        self.create_subscription(JointState, correction_topic(self, self._topics.head), self._on_correction, 1)
        self._owner = self.create_publisher(String, owner_topic(self, self._topics.command), 1)
        self._readings = self.create_publisher(JointState, self._topics.head, 10)
        self._diagnostics = Diagnostics(self)
        self.create_subscription(JointState, self._topics.command, self._on_command, any_publisher(10))
        steady_timer(self, OWNER_PERIOD_S, self._publish_owner)
        steady_timer(self, DIAGNOSTICS_PERIOD_S, self._report)
        self._start_unless_managed()

    def on_activate(self, state: Any) -> Any:
        return self._attempt(self._open)

    def _open(self) -> None:
        kind = CameraOutput if self._settings.head.url else JointOutput
        self._output = kind(self, self._settings, self._axes, self._watchdogs, self._publish_reading)

    def on_deactivate(self, state: Any) -> Any:
        if self._output:
            self._output.close()
        self._output = None
        return SUCCESS

    on_shutdown = on_deactivate

    def destroy_node(self) -> None:
        self.on_deactivate(None)
        super().destroy_node()

    def _on_command(self, message: JointState) -> None:
        now_s, sent_s = time.monotonic(), stamp_s(message.header.stamp)
        if not self._senders.admit(now_s, message.header.frame_id or UNSIGNED):
            return
        for name, watchdog in self._watchdogs.items():
            joint = self._topics.joint if name == "pan" else name
            if STOP_JOINT in message.name:
                watchdog.halt()
            elif command := joint_from(message, joint):
                # The limits stay on the head's own readings, so no correction takes it past them.
                own_deg = command[0] - self._corrections[name].at(now_s)
                watchdog.feed(now_s, sent_s, ros_time_s(self) - sent_s, own_deg, command[1] or 0.0)
            else:
                watchdog.reject(f"they have no position for the joint '{joint}'; check topics.joint and control.axes")

    def _on_correction(self, message: JointState) -> None:
        for name, joint in (("pan", self._topics.joint), ("tilt", TILT_JOINT)):
            if name in self._axes and (off := joint_from(message, joint)):
                self._corrections[name].add(time.monotonic(), off[0])

    def _publish_owner(self) -> None:
        if self._output:
            owner = PERSON if self._output.is_manual else self._senders.obeyed(time.monotonic())
            self._owner.publish(String(data=owner))

    def _publish_reading(self, read_s: float, angles_deg: dict[str, float]) -> None:
        time_s = max(ros_time_s(self) - (time.monotonic() - read_s), 0.0)
        angles_deg = {name: angle_deg + self._corrections[name].at(read_s) for name, angle_deg in angles_deg.items()}
        self._readings.publish(
            angles_message(time_s, self._topics.joint, angles_deg["pan"], *map(angles_deg.get, AXES[1:]))
        )

    def _report(self) -> None:
        output, pan = self._output, self._watchdogs["pan"]
        figures = {"rejected_commands": pan.rejected, "last_rejection": pan.last_rejection}
        if output is None:
            inactive = Code.DRIVER_WAITING.fault(cause="Not active; activate the driver to move the head.")
            self._diagnostics.report([self._failure, inactive], "", figures)
            return
        doing = f"A person is moving the head with {PERSON}." if output.is_manual else "Following the commands"
        faults = [*self._command_faults(output.is_manual), *output.faults()]
        off_deg = math.hypot(*(one.at(time.monotonic()) for one in self._corrections.values()))
        if off_deg > RANGE_TOLERANCE_DEG:
            faults.append(Code.HEAD_BUMPED.fault(off_deg=f"{off_deg:.0f}"))
        self._diagnostics.report(faults, doing, output.figures() | figures)

    def _command_faults(self, is_manual: bool) -> Iterator[Fault]:
        now_s, topic, waiting = time.monotonic(), self._topics.command, Code.DRIVER_WAITING.fault
        if refused := self._senders.refused(now_s):
            yield Code.COMMANDS_REFUSED.fault(refused=refused, first=self._senders.obeyed(now_s))
        for name, watchdog in () if is_manual else self._watchdogs.items():
            target, axis = watchdog.target(now_s), self._axes[name]
            if target is None and watchdog.is_refusing:
                yield waiting(cause=f"No {name} commands on {topic} can be used, as {watchdog.last_rejection}.")
            elif target is None:
                yield waiting(cause=f"No commands come on {topic}, so the head stands still; start the controller.")
            elif not axis.low_deg - RANGE_TOLERANCE_DEG <= target.position_deg <= axis.high_deg + RANGE_TOLERANCE_DEG:
                ours = " and ".join(LIMIT_SETTINGS[name][:2])
                yield Code.HEAD_RANGE_SHORT.fault(cause=f"Commands pass the {name} limits; check {ours} in the rig.")


def main() -> int:
    return run_node(Driver)


if __name__ == "__main__":
    raise SystemExit(main())
