"""An executor for nodes that wake thousands of times a second."""

import time
from functools import cache
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation

# A flood on one topic must not keep a timer waiting.
_MESSAGES_PER_WAKE = 32
_QOS_EVENTS_PERIOD_S = 1.0


class LeanExecutor(SingleThreadedExecutor):
    """Calls one node's timers and subscriptions directly, and leaves its services and QoS events to rclpy.

    rclpy's own loop builds a wait set, a task and two coroutines for each message, which takes several times as long
    as a control step. Callbacks here must be plain functions of the message, and only a service's may destroy entities.
    """

    def __init__(self) -> None:
        super().__init__()
        self._events_due_s = 0.0
        self._wait_set_of = cache(self._new_wait_set)

    def spin_once(self, timeout_sec: float | None = None) -> None:
        (node,) = self.get_nodes()
        subscriptions, timers, services = list(node.subscriptions), list(node.timers), list(node.services)
        wait_set = self._wait_set_of(len(subscriptions), len(timers), len(services))
        wait_set.clear_entities()
        for subscription in subscriptions:
            wait_set.add_subscription(subscription.handle)
        for timer in timers:
            wait_set.add_timer(timer.handle)
        for service in services:
            wait_set.add_service(service.handle)
        wait_set.wait(-1 if timeout_sec is None else round(timeout_sec * 1e9))
        # Messages first, so that a tick has all that came before it.
        for index, subscription in enumerate(subscriptions):
            if wait_set.is_ready("subscription", index):
                _deliver(subscription)
        for index, timer in enumerate(timers):
            if wait_set.is_ready("timer", index):
                timer.handle.call_timer()
                timer.callback()
        if wait_set.get_ready_entities("service") or time.monotonic() > self._events_due_s:
            self._events_due_s = time.monotonic() + _QOS_EVENTS_PERIOD_S
            super().spin_once(0)

    def _new_wait_set(self, subscriptions: int, timers: int, services: int) -> Any:
        return rclpy_implementation.WaitSet(subscriptions, 0, timers, 0, services, 0, self.context.handle)


def _deliver(subscription: Any) -> None:
    for _ in range(_MESSAGES_PER_WAKE):
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        if taken is None:
            return
        subscription.callback(taken[0])
