"""Taking back a tap that removed something. Every tablet is offered it, also after a reload."""

import time
from collections.abc import Callable

from tioc_ros.console.server import Content, State

OFFERED_S = 20.0


class Undo:
    def __init__(self, content: Content) -> None:
        self._offers: dict[float, tuple[str, Callable[[], object]]] = {}
        content.add(self.take_back)

    def offer(self, done: str, restore: Callable[[], object]) -> None:
        """`done` tells the volunteer what the tap did, and `restore` reverses it."""
        self._offers = {**self._offers, time.monotonic(): (done, restore)}

    def take_back(self, offer: float) -> None:
        if offer in self._offers:
            self._offers[offer][1]()
            self._offers = {other: one for other, one in self._offers.items() if other != offer}

    def state(self) -> State | None:
        """Return the newest offer. Once that is taken, the one before it shows."""
        offers = self._offers
        newest = max(offers, default=-OFFERED_S)
        return {"offer": newest, "done": offers[newest][0]} if time.monotonic() - newest < OFFERED_S else None
