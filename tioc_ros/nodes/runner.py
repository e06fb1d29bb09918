"""The life of a node's process: start, signals, log forwarding and the exit code."""

import gc
import logging
import os
import signal
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from tioc_ros.errors import InputError
from tioc_ros.faults import fault_of
from tioc_ros.node_processes import write_fault
from tioc_ros.settings.passwords import masked
from tioc_ros.stop_signals import STOP_SIGNALS, on_stop_signals

SIGNAL_CHECK_S = 0.05
INTERRUPTED = 130
_PARENT = os.getppid()


class Finished(Exception):
    """Raise this in a callback or a constructor when the node's work is done. The process exits with 0."""


def steady_timer(node: Node, period_s: float, callback: Callable[[], object]) -> Any:
    """Return a timer that keeps going when /clock pauses or jumps, and when the system's time is set."""
    return node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def run_node(make_node: Callable[[], Node], work: Callable[[Any], None] | None = None) -> int:
    """Make a node, spin it until a signal or `Finished`, and return the process's exit code.

    `work(node)` takes the place of spinning, for a node with one job; a signal interrupts it.
    However the run ends, `node.destroy_node()` is called while the node can still publish, and no further
    signal disturbs it: override that method to stop a head or close a file. A last message can be lost with its
    publisher, unless `wait_for_all_acked` follows it.
    """
    log = _RosLog()
    node = None
    try:
        try:
            allow_interrupts()
            # A launch holds Ctrl-C back until here, as during the imports it would print a traceback.
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
            _init()
            # Loading makes many objects and little garbage; collecting meanwhile adds a tenth to a node's start.
            gc.disable()
            node = make_node()
            # Later collections then skip what was loaded, which would take them several ticks.
            gc.freeze()
            gc.enable()
            log.target = node.get_logger()
            (work or spin)(node)
        finally:
            on_stop_signals(signal.SIG_IGN)
            if node is not None:
                node.destroy_node()
    except Finished:
        pass
    except (InputError, OSError) as error:
        log.target.error(masked(str(error)))
        write_fault(fault_of(error))
        return 1
    except KeyboardInterrupt:
        log.target.warning("interrupted")
        return INTERRUPTED
    finally:
        rclpy.try_shutdown()
    return 0


def _init() -> None:
    try:
        # rclpy's own handlers would close the context, and with it the chance to send a last stop.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(" ".join(str(error).split())) from error


def spin(node: Node) -> None:
    """Run the node's callbacks until a signal comes, or what started it has died, as `ros2 run` does on SIGTERM."""
    signals: list[int] = []
    on_stop_signals(lambda number, _: signals.append(number))
    # Python handles a signal only when the executor's wait returns.
    steady_timer(node, SIGNAL_CHECK_S, lambda: None)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not signals and os.getppid() == _PARENT:
        executor.spin_once()


def allow_interrupts() -> None:
    """Make a stop signal raise KeyboardInterrupt at once. While a node spins, it waits for the callback to return."""
    on_stop_signals(signal.default_int_handler)


class _RosLog(logging.Handler):
    """Forwards the library's progress and warnings to the ROS log."""

    def __init__(self) -> None:
        super().__init__()
        self.target = get_logger("tioc")
        library = logging.getLogger("tioc_ros")
        library.addHandler(self)
        library.setLevel(logging.INFO)

    def emit(self, record: logging.LogRecord) -> None:
        text = masked(record.getMessage())
        # rclpy ties a severity to each line of source.
        if record.levelno >= logging.ERROR:
            self.target.error(text)
        elif record.levelno >= logging.WARNING:
            self.target.warning(text)
        else:
            self.target.info(text)
