"""How controllers and the driver agree on who has the head, so that only one of them moves it.

A controller signs each command in `header.frame_id`. The driver obeys the first, and publishes the owner's name.
"""

import os
import platform

from rclpy.node import Node

PERSON = "the camera's own controls"
UNSIGNED = "an unnamed publisher"
STOP_JOINT = "tioc_stop"
"""A command that names this joint stops the head at once.

A controller adds it to each command while it brakes to quit, which can take longer than a stop may. Unlike a message
on another topic, it cannot be overtaken by a command, and losing one loses nothing.
"""


def owner_topic(node: Node, command_topic: str) -> str:
    return f"{node.resolve_topic_name(command_topic)}/owner"


def signature(node: Node) -> str:
    return f"{node.get_fully_qualified_name()} (process {os.getpid()} on {platform.node()})"


def correction_topic(node: Node, head_topic: str) -> str:
    """Return where the driver is told how far the head's true pan and tilt lie from those on `head_topic`."""
    return f"{node.resolve_topic_name(head_topic)}/correction"
