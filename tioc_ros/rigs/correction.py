"""Makes up for a head that was bumped. No I/O and no clock."""

SLEW_DEG_S = 3.0


class Correction:
    """How much further an axis truly points than it reads. It changes slowly, so that the head makes no jump."""

    def __init__(self) -> None:
        self._change = (0.0, 0.0, 0.0)

    def at(self, now_s: float) -> float:
        start_s, from_deg, to_deg = self._change
        most_deg = SLEW_DEG_S * max(now_s - start_s, 0.0)
        return from_deg + min(max(to_deg - from_deg, -most_deg), most_deg)

    def add(self, now_s: float, off_deg: float) -> None:
        """Take an error that is left with the present correction."""
        self._change = (now_s, self.at(now_s), self.at(now_s) + off_deg)
