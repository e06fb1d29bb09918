"""How a node tells its state on /diagnostics."""

import logging
from collections.abc import Iterable, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from tioc_ros.faults import Fault, Level

DIAGNOSTICS_TOPIC = "/diagnostics"
HARDWARE_ID = "tioc"

log = logging.getLogger(__name__)


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node, self._logged = node, ""
        self._publisher = node.create_publisher(DiagnosticArray, DIAGNOSTICS_TOPIC, 10)

    def report(self, faults: Iterable[Fault | None], doing: str, figures: Mapping[str, object]) -> None:
        """Publish the worst fault, the first among equals, or else what the node is `doing`. Log each change."""
        fault = max(filter(None, faults), key=lambda one: one.code.level, default=None)
        level, text = (fault.code.level, str(fault)) if fault else (Level.OK, doing)
        if (state := fault.code.name if fault else doing) != self._logged:
            self._logged = state
            log.log(logging.WARNING if fault else logging.INFO, "%s", text)
        values = {**figures, **(fault.as_values() if fault else {})}
        status = DiagnosticStatus(
            level=bytes([level]),
            name=self._node.get_fully_qualified_name(),
            message=text,
            hardware_id=HARDWARE_ID,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publisher.publish(DiagnosticArray(header=header, status=[status]))
