"""An event loop beside a node's executor, so that neither can hold the other up."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any


def close_loop(loop: asyncio.AbstractEventLoop) -> None:
    """Cancel the tasks that are left, let them end, and close the loop."""
    for task in asyncio.all_tasks(loop):
        task.cancel()
        loop.run_until_complete(asyncio.wait([task]))
    loop.close()


class LoopThread:
    """Runs one coroutine in a thread. The loop's clock is `time.monotonic`."""

    def __init__(self, work: Coroutine[Any, Any, None]) -> None:
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(work)
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[self._finished()], daemon=True)
        self._thread.start()

    def raise_if_failed(self) -> None:
        if self._task.done():
            self._task.result()

    def close(self) -> None:
        """Cancel the work, and wait until it has tidied up."""
        self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()
        close_loop(self._loop)

    async def _finished(self) -> None:
        await asyncio.wait([self._task])
