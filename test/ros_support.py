"""Real nodes in their own processes, and a node in this one that talks to them. Tests get it as the `ros` fixture."""

import os
import signal
import subprocess
import threading
import time

import rclpy
from rclpy.executors import SingleThreadedExecutor

from tioc_ros.node_processes import END_WITH_PARENT, node_command
from tioc_ros.nodes.messages import any_publisher

# Only a failing test waits this long; a loaded machine may need much of it to start a node.
PATIENCE_S = 90.0


class NodeProcess(subprocess.Popen):
    def __init__(self, command, environment, log_path):
        self.log_path = log_path
        with log_path.open("w") as log:
            # Linux shares the cores out by session. In the tests' one, a node would starve beside a console's nodes.
            super().__init__(
                [*END_WITH_PARENT.split(), *command],
                env=environment,
                stdout=log,
                stderr=subprocess.STDOUT,
                cwd=log_path.parent,
                start_new_session=True,
            )

    @property
    def output(self):
        return self.log_path.read_text()

    def exit_code(self, timeout_s=PATIENCE_S):
        return self.wait(timeout_s)

    def stop(self, number=signal.SIGINT):
        """Send a signal, and return the exit code."""
        self.send_signal(number)
        return self.exit_code()


class Ros:
    """`node` spins in a thread of its own, so that subscriptions and timers run while a test waits."""

    def __init__(self, variables, folder):
        self.environment = os.environ | variables | {"ROS_LOG_DIR": str(folder), "PYTHONUNBUFFERED": "1"}
        self._folder = folder
        self._processes = []
        self._clients = {}
        self._context = rclpy.Context()
        self._context.init([], domain_id=int(variables["ROS_DOMAIN_ID"]), initialize_logging=False)
        self.node = rclpy.create_node("test", context=self._context, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._closing = False
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def start(self, executable, parameters=None, *ros_arguments):
        """Start a node: ros.start("controller", {"model": path, "limits.max_speed_deg_s": 10}, "-r", "a:=b")."""
        return self.start_command(node_command(executable, parameters or {}, *ros_arguments), executable)

    def start_command(self, command, name="process"):
        process = NodeProcess(command, self.environment, self._folder / f"{name}-{len(self._processes)}.out")
        self._processes.append(process)
        return process

    def collect(self, kind, topic, qos=None):
        """Return a list that grows by each message on `topic`."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos or any_publisher(1000))
        return messages

    def publisher(self, kind, topic, qos=100, subscribers=1):
        """Return a publisher, once it has found its subscribers."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait_for(lambda: publisher.get_subscription_count() >= subscribers, f"a subscriber of {topic}")
        return publisher

    def call(self, kind, service, **fields):
        """Call a service, once it is there, and return its response."""
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        client = self._clients[service]
        self.wait_for(client.service_is_ready, f"the service {service}")
        future = client.call_async(kind.Request(**fields))
        self.wait_for(future.done, f"an answer from {service}")
        return future.result()

    def wait_for(self, condition, what="a condition", timeout_s=PATIENCE_S):
        """Return the first true value of `condition()`."""
        deadline_s = time.monotonic() + timeout_s
        while not (value := condition()):
            crashed = any("Traceback" in process.output for process in self._processes if process.poll())
            assert not crashed and time.monotonic() < deadline_s, f"waited in vain for {what}"
            time.sleep(0.01)
        return value

    def close(self):
        """End every process, and print their output, which pytest shows if the test failed."""
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            print(f"--- {process.log_path.stem} (exit code {process.returncode})\n{process.output}")
        self._closing = True
        self._executor.create_task(lambda: None)
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def _spin(self):
        while not self._closing:
            self._executor.spin_once()
