"""The simulated head as a node. It publishes its true angles, and its faults can be switched while it runs."""

import asyncio
import os
import time
from contextlib import AsyncExitStack

from rclpy.node import Node
from sensor_msgs.msg import JointState

from tioc_ros.errors import InputError
from tioc_ros.nodes.messages import joints_message, ros_time_s
from tioc_ros.nodes.parameters import declare_settings
from tioc_ros.nodes.runner import run_node, steady_timer
from tioc_ros.rigs.loop_thread import LoopThread
from tioc_ros.rigs.sim.head import SimulatedHead, parse_faults
from tioc_ros.rigs.sim.server import serving
from tioc_ros.settings.camera import Court
from tioc_ros.settings.head import PASSWORD_VARIABLE, HeadSimulation
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.topics import Topics

TRUTH_TOPIC = "sim/joint_states"
TRUTH_PERIOD_S = 0.02
FAILURE_CHECK_S = 0.2
LINGER_S = 1.0


class SimHead(Node):
    def __init__(self) -> None:
        super().__init__("sim_head")
        settings = declare_settings(self, Court, HeadSimulation, Topics, on_change=self._on_change)
        self._joint, self._court = settings.topics.joint, settings.court
        self._head = SimulatedHead(settings.sim)
        self._truth = self.create_publisher(JointState, TRUTH_TOPIC, 10)
        self._thread = LoopThread(self._serve())
        steady_timer(self, FAILURE_CHECK_S, self._thread.raise_if_failed)

    def destroy_node(self) -> None:
        # A real head outlasts the Ctrl-C that ends its driver, and so hears the last stop.
        time.sleep(LINGER_S)
        self._thread.close()
        super().destroy_node()

    async def _serve(self) -> None:
        password = os.environ.get(PASSWORD_VARIABLE, "") if self._head.settings.protocol == "onvif" else ""
        async with serving(self._head, password) as address, AsyncExitStack() as servers:
            if port := self._head.settings.picture_port:
                # OpenCV is slow to load, and a head with no picture does without it.
                from tioc_ros.rigs.sim.picture import SimulatedPicture

                picture = await asyncio.to_thread(SimulatedPicture, self._head, self._court)
                servers.callback((await picture.serve(port)).close)
            self.get_logger().info(f"A simulated head is at {address}")
            while True:
                now = {name: axis.true_state(time.monotonic()) for name, axis in self._head.axes.items()}
                self._truth.publish(joints_message(ros_time_s(self), self._joint, now))
                await asyncio.sleep(TRUTH_PERIOD_S)

    def _on_change(self, settings: Settings, names: set[str]) -> bool:
        if names != {"sim.faults"}:
            raise InputError("only sim.faults may change while the head runs")
        self._head.faults = parse_faults(settings.sim.faults)
        return True


def main() -> int:
    return run_node(SimHead)


if __name__ == "__main__":
    raise SystemExit(main())
