"""The driver node in a process of its own, against a simulated head in this one."""

import asyncio
import threading
import time

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState

from tioc_ros.nodes.messages import any_publisher, joints_message
from tioc_ros.rigs.loop_thread import LoopThread
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.server import serving


class ServedHead:
    """A simulated head in real time, for as long as the test of `request` lasts."""

    def __init__(self, request, head, password=""):
        self.head = head
        ready = threading.Event()

        async def serve():
            async with serving(head, password) as self.address:
                ready.set()
                await asyncio.Event().wait()

        request.addfinalizer(LoopThread(serve()).close)
        assert ready.wait(60)
        # A loaded machine must not pass for a lost link.
        self.settings = matching_head(head, str(self.address)).as_overrides() | {"head.reply_timeout_s": 2.0}

    @property
    def told_deg_s(self):
        return self.head.told[-1].speed_deg_s

    def told_since(self, time_s, axis):
        return [one for one in list(self.head.axes[axis].told) if one.time_s > time_s]

    def first_stop_after_s(self, time_s, axis="pan"):
        """How long after `time_s` an axis was first told to stop, if it was."""
        return next((t - time_s for t, speed in self.told_since(time_s, axis) if speed == 0), None)


class Commander:
    """Stands in for the controller, as a best-effort publisher. It leads the head on by a few degrees.

    With `all_axes`, the tilt rises and the picture narrows from where a simulated head starts.
    """

    def __init__(self, ros, all_axes=False):
        self._all_axes = all_axes
        self.speed_deg_s, self.pan_deg, self.sent_s = None, 0.0, 0.0
        self.clock = time.time
        self._publisher = ros.node.create_publisher(JointState, "pan/command", any_publisher(1))
        ros.node.create_timer(0.02, self._tick)

    def _tick(self):
        now_s = time.monotonic()
        if (speed_deg_s := self.speed_deg_s) is not None:
            self.pan_deg += speed_deg_s * min(now_s - self.sent_s, 0.1)
            self.sent_s = now_s
            others = {"tilt": (self.pan_deg - 10, speed_deg_s), "zoom": (51 - self.pan_deg, -speed_deg_s)}
            joints = {"pan": (self.pan_deg, speed_deg_s)} | (others if self._all_axes else {})
            self._publisher.publish(joints_message(self.clock(), "pan", joints))


def driver_statuses(ros):
    """Return a function that gives the summaries of the driver's diagnostics so far."""
    messages = ros.collect(DiagnosticArray, "/diagnostics")
    return lambda: [one.message for message in list(messages) for one in message.status if one.name == "/driver"]
