"""The evaluator: gathers the controller's commands during a replay, prints the table, writes the report and exits."""

import math
import sys
import time
from array import array
from pathlib import Path

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from tioc_ros.camera.world.recording import Track
from tioc_ros.errors import InputError
from tioc_ros.files.bag.fields import angles_deg, joint_names
from tioc_ros.files.model import read_model
from tioc_ros.nodes.lockstep import LOSSLESS, NEWEST, PROGRESS_TOPIC, STAMP_ROUNDING_S, WINDOW
from tioc_ros.nodes.messages import any_publisher, stamp_s
from tioc_ros.nodes.parameters import declare_argument, declare_settings
from tioc_ros.nodes.runner import Finished, allow_interrupts, run_node, spin, steady_timer
from tioc_ros.settings.camera import Control, Limits
from tioc_ros.settings.recording import Checks
from tioc_ros.settings.report import Reporting
from tioc_ros.settings.simulation import Simulation
from tioc_ros.settings.topics import Topics
from tioc_ros.workflows.replay import Playlist, check_replay_outputs, recordings_to_replay, report_replay

PROGRESS_PERIOD_S = 0.1
# In lockstep, this keeps the player from waiting for the period.
PROGRESS_COMMANDS = WINDOW // 8
LOG_PERIOD_S = 10.0
# Long enough for the player to read a long recording, and for a first run to compile.
PATIENCE_S = 120.0
# The controller may hear /clock this much sooner than the evaluator does.
_CLOCK_DELAY_S = 0.25


class Evaluator(Node):
    """It needs the same recordings as the player, and the same settings as the controller."""

    def __init__(self) -> None:
        super().__init__("evaluator")
        models = declare_argument(self, "models", [], "The controller's model, then any others to compare.")
        paths = declare_argument(self, "recordings", [], "CSV folders or bags. None means the simulated game.")
        self._out = declare_argument(self, "out", "", "The folder for the report and the tracks.")
        self._lockstep = declare_argument(self, "lockstep", True, "Whether the replay is in lockstep.")
        settings = declare_settings(self, Topics, Control, Checks, Reporting, Simulation, from_model=[Limits])
        if not models or not self._out:
            raise InputError("set the parameters 'models' and 'out'")
        # The settings files are among the arguments.
        check_replay_outputs(Path(self._out), len(paths) or 1, [*models, *paths, *sys.argv])
        self._model_paths = [Path(path) for path in models]
        self._models = [read_model(path) for path in self._model_paths]
        self._settings = self._models[0].resolve(settings)
        self._playlist = Playlist(recordings_to_replay(paths, self._settings, need_pan=True))
        self._topics = settings.topics
        ticks_s = self._playlist.tick_times_s(settings.control.rate_hz)
        self._tick_count = len(ticks_s)
        self._end_s = ticks_s[-1] if self._lockstep else self._playlist.last_frame_s
        self._time_s, self._angles_deg = array("d"), array("d")
        self._clock_s = math.inf if self._lockstep else -math.inf
        if not self._lockstep:
            self.create_subscription(Clock, "/clock", self._on_clock, any_publisher(1))
        self._heard_at_s, self._told_s = time.monotonic(), math.nan
        self.create_subscription(
            JointState, self._topics.command, self._on_command, LOSSLESS if self._lockstep else WINDOW
        )
        self._progress = self.create_publisher(Float64, PROGRESS_TOPIC, NEWEST)
        steady_timer(self, PROGRESS_PERIOD_S, self._tell_progress)
        steady_timer(self, LOG_PERIOD_S, self._log_progress)

    def run(self) -> None:
        try:
            spin(self)
        except Finished:
            self._progress.wait_for_all_acked(Duration(seconds=1))  # The player ends on hearing the last.
            allow_interrupts()
            self._report()
        else:
            raise KeyboardInterrupt

    def _on_command(self, message: JointState) -> None:
        angles = angles_deg(message, self._topics.joint)
        # While /clock stands still the controller ticks on. Those commands must not pass for play still to come, so
        # they count as made at the clock, and later ones replace them.
        time_s = min(stamp_s(message.header.stamp), self._clock_s + _CLOCK_DELAY_S)
        if not (math.isfinite(angles[0]) and math.isfinite(time_s)):
            return
        while self._time_s and self._time_s[-1] >= time_s:
            del self._time_s[-1], self._angles_deg[-len(angles) :]
        self._time_s.append(time_s)
        self._angles_deg.extend(angles)
        if len(self._time_s) % PROGRESS_COMMANDS == 0:
            self._tell_progress()

    def _on_clock(self, message: Clock) -> None:
        self._clock_s = stamp_s(message.clock)

    def _tell_progress(self) -> None:
        # Nor do commands from beyond the clock count as progress, or they could end the replay early.
        newest_s = min(self._time_s[-1], self._clock_s) if self._time_s else -math.inf
        if newest_s != self._told_s:
            self._progress.publish(Float64(data=newest_s))
            self._heard_at_s, self._told_s = time.monotonic(), newest_s
        if newest_s >= self._end_s - STAMP_ROUNDING_S:
            raise Finished
        if time.monotonic() - self._heard_at_s > PATIENCE_S:
            raise InputError(f"no command has come on {self._topics.command} for {PATIENCE_S:g} s")

    def _log_progress(self) -> None:
        self.get_logger().info(f"{len(self._time_s)} of {self._tick_count} commands")

    def _report(self) -> None:
        count = len(self._time_s)
        if self._lockstep and count != self._tick_count:
            raise InputError(f"{count} commands came for {self._tick_count} ticks; do the nodes' settings differ?")
        columns = zip(joint_names(self._topics.joint), np.reshape(self._angles_deg, (count, -1)).T, strict=True)
        commanded = {name: angle_deg for name, angle_deg in columns if np.isfinite(angle_deg).all()}
        tracks = self._playlist.split(Track(np.array(self._time_s), **commanded))
        recordings, out = self._playlist.recordings, Path(self._out)
        print(report_replay(self._models, recordings, self._settings, tracks, out, self._model_paths))


def main() -> int:
    return run_node(Evaluator, Evaluator.run)


if __name__ == "__main__":
    raise SystemExit(main())
