"""Long work beside the server: one job at a time, with its progress and a stop button."""

import logging
import threading
from collections.abc import Callable
from logging.handlers import BufferingHandler

from tioc_ros import progress
from tioc_ros.console.server import Refusal, State, explained
from tioc_ros.faults import Fault
from tioc_ros.settings.passwords import masked

MAX_WARNINGS = 100
STOP_PATIENCE_S = 8.0


class Jobs:
    def __init__(self) -> None:
        self.running: State | None = None
        self.outcome: State | None = None
        """The last job's failure and the faults that it logged as warnings, until the next starts."""
        self._stopping = False
        self._thread: threading.Thread | None = None

    def require_idle(self) -> None:
        if self.running:
            raise Refusal("Wait for the work in hand to end, or stop it.")

    def start(self, name: str, work: Callable[[], object]) -> None:
        self.require_idle()
        self.running, self.outcome, self._stopping = {"name": name, "stage": "Starting", "done": None}, None, False
        self._thread = threading.Thread(target=self._run, args=(name, work), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True

    def close(self) -> None:
        """Stop the job, and give it time to stop the head."""
        self.stop()
        if self._thread:
            self._thread.join(STOP_PATIENCE_S)

    def _run(self, name: str, work: Callable[[], object]) -> None:
        def listen(stage: str, done: float | None) -> None:
            self.running = {"name": name, "stage": "Stopping" if self._stopping else stage, "done": done}
            if self._stopping:
                raise progress.Cancelled

        warnings, failure, own = BufferingHandler(MAX_WARNINGS), "", threading.get_ident()
        warnings.addFilter(lambda record: record.levelno == logging.WARNING and record.thread == own)
        logging.getLogger("tioc_ros").addHandler(warnings)
        try:
            with progress.reporting_to(listen):
                work()
        except progress.Cancelled:
            pass
        except Exception as error:
            failure = explained(error)
        finally:
            logging.getLogger("tioc_ros").removeHandler(warnings)
            logged = [one for record in warnings.buffer for one in (record.msg, *(record.args or ()))]
            notes = list(dict.fromkeys(masked(one.for_volunteer()) for one in logged if isinstance(one, Fault)))
            self.running, self.outcome = None, {"name": name, "failure": failure, "notes": [] if failure else notes}
