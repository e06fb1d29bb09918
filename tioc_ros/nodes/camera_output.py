"""The driver node's output for a VISCA or ONVIF camera."""

from collections.abc import Mapping
from contextlib import ExitStack

from rclpy.node import Node

from tioc_ros.faults import Fault
from tioc_ros.rigs.address import parse_address
from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.rigs.camera_guard import holding
from tioc_ros.rigs.connect import make_link
from tioc_ros.rigs.driver import CameraDriver, OnReading
from tioc_ros.rigs.loop_thread import LoopThread
from tioc_ros.rigs.watchdog import Watchdog
from tioc_ros.settings.resolved import Settings


class CameraOutput:
    """The camera has a thread of its own, so that it is stopped even if the node's executor hangs."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        axes: Mapping[str, HeadAxis],
        watchdogs: Mapping[str, Watchdog],
        on_reading: OnReading,
    ) -> None:
        """`on_reading` is called in that thread."""
        self._address = parse_address(settings.head.url)
        link = make_link(self._address, settings.head.reply_timeout_s)
        self._driver = CameraDriver(link, settings.head, axes, watchdogs, on_reading)
        self._hold = ExitStack()
        self._hold.enter_context(holding(self._address, node.get_fully_qualified_name(), axes))
        self._thread = LoopThread(self._driver.run())

    @property
    def is_manual(self) -> bool:
        return self._driver.is_manual

    def faults(self) -> list[Fault]:
        self._thread.raise_if_failed()
        return self._driver.faults

    def figures(self) -> dict[str, object]:
        figures: dict[str, object] = {"head": self._address, "faults": self._driver.link_losses}
        for name, axis in self._driver.axes.items():
            servo, prefix = axis.servo, "" if name == "pan" else f"{name}_"
            own = {"step": servo.step, "told_deg_s": servo.told_deg_s, "error_deg": f"{servo.error_deg:.2f}"}
            figures |= {prefix + key: value for key, value in own.items()}
        return figures

    def close(self) -> None:
        self._thread.close()
        self._hold.close()
