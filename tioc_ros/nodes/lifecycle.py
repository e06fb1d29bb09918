"""What the controller and the driver share as lifecycle nodes."""

from collections.abc import Callable
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from tioc_ros.faults import Fault, FaultError, fault_of
from tioc_ros.nodes.parameters import declare_argument

SUCCESS = TransitionCallbackReturn.SUCCESS


class ManagedNode(LifecycleNode):
    """It keeps the fault that made a transition fail, which rclpy would swallow without a word."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._failure: Fault | None = None
        self._autostart = declare_argument(self, "autostart", True, "Configure and activate without being asked.")

    def _start_unless_managed(self) -> None:
        if self._autostart and self.trigger_configure() == SUCCESS:
            self.trigger_activate()
        if self._failure:
            raise FaultError(self._failure)

    def _attempt(self, transition: Callable[[], None]) -> Any:
        self._failure = None
        try:
            transition()
        except Exception as error:
            self._failure = fault_of(error)
        return TransitionCallbackReturn.FAILURE if self._failure else SUCCESS
