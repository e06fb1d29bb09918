"""A controller in its own process, and a game to show it."""

import threading
import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from tioc_ros.nodes.messages import players_message

MAX_SPEED_DEG_S, MAX_ACCEL_DEG_S2 = 20.0, 30.0
PERIOD_S = 1 / 60


def team_at(x_m):
    offsets_m = np.random.default_rng(0).uniform(-3, 3, (10, 2))
    # People who never move at all would be taken for spectators.
    sway_m = 0.7 * np.sin(2 * time.monotonic() + np.arange(20).reshape(10, 2))
    return np.column_stack([offsets_m + sway_m + (x_m, 7.6), np.ones(10)])


LEFT_M, RIGHT_M = 5.0, 23.6


class Rig:
    """Decodes commands by itself, so that a wrong sign or unit in the package would show."""

    def __init__(self, ros, parameters):
        self.ros = ros
        self._commands = ros.collect(JointState, "pan/command", 10000)
        self._diagnostics = ros.collect(DiagnosticArray, "/diagnostics")
        self.process = ros.start("controller", parameters)
        self._sources = {}
        self._publishers = {}
        self._lock = threading.Lock()
        ros.node.create_timer(1 / 30, self._publish)

    def feed(self, kind, topic, make_message, qos=10):
        """Publish at 30 Hz from now on. None in place of `make_message` stops it."""
        publisher = self.publisher(kind, topic, qos)
        with self._lock:
            self._sources[publisher] = make_message

    def publisher(self, kind, topic, qos=10):
        if topic not in self._publishers:
            self._publishers[topic] = self.ros.publisher(kind, topic, qos)
        return self._publishers[topic]

    def show(self, x_m, clock=time.time, qos=10):
        self.feed(PoseArray, "players", x_m and (lambda: players_message(clock(), team_at(x_m))), qos)

    def _publish(self):
        with self._lock:
            for publisher, make_message in self._sources.items():
                if make_message:
                    publisher.publish(make_message())

    @property
    def commands(self):
        """Rows of time_s, pan_deg, speed_deg_s."""
        return np.array([self._row(message) for message in list(self._commands)]).reshape(-1, 3)

    def _row(self, message):
        stamp = message.header.stamp
        return stamp.sec + stamp.nanosec * 1e-9, -np.degrees(message.position[0]), -np.degrees(message.velocity[0])

    def wait_until(self, condition, what):
        """Wait for a new command for which condition(pan_deg, speed_deg_s) holds, and return its row."""
        seen = len(self._commands)

        def found():
            return next((row for row in map(self._row, self._commands[seen:]) if condition(*row[1:])), None)

        return self.ros.wait_for(found, what)

    def wait_for_commands(self, count):
        wanted = len(self._commands) + count
        self.ros.wait_for(lambda: len(self._commands) >= wanted, "more commands")

    def wait_for_status(self, words="", **values):
        seen = len(self._diagnostics)

        def found():
            for status in (message.status[0] for message in self._diagnostics[seen:]):
                figures = {pair.key: pair.value for pair in status.values}
                if words in status.message and values.items() <= figures.items():
                    return status, figures
            return None

        return self.ros.wait_for(found, f"diagnostics with {words!r} and {values}")

    def request(self, service):
        return self.ros.call(Trigger, f"controller/{service}").success

    def transition(self, label):
        return self.ros.call(ChangeState, "controller/change_state", transition=Transition(label=label)).success

    def assert_within_limits(self, clock_jumps=0):
        """Check speed and acceleration, by the stamps and by finite differences, across any gap but a jump."""
        time_s, pan_deg, speed_deg_s = self.commands.T
        step_s = np.diff(time_s)
        jumps = (step_s <= 0) | (step_s > 100)
        assert jumps.sum() <= clock_jumps
        # Ticks that were too late to publish can lie on either side of a jump.
        step_s[jumps] = 4 * PERIOD_S
        assert abs(speed_deg_s).max() <= MAX_SPEED_DEG_S + 1e-9
        assert abs(np.diff(speed_deg_s) / step_s).max() <= MAX_ACCEL_DEG_S2 * 1.001
        slopes = np.diff(pan_deg) / step_s
        assert abs(slopes).max() <= MAX_SPEED_DEG_S * 1.001
        bends = np.diff(slopes) / (step_s[1:] + step_s[:-1]) * 2
        assert abs(bends[~(jumps[1:] | jumps[:-1])]).max() <= MAX_ACCEL_DEG_S2 * 1.005
