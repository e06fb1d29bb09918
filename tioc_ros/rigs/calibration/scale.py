"""Checks on a head's scale, in counts per degree, which the user, the landmarks or the camera may give. No I/O."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tioc_ros.faults import Code, FaultError
from tioc_ros.rigs.link import DataSheet

SCALE_TOLERANCE = 0.08
USUAL_COUNTS_PER_DEGREE = 14.4
"""That of PTZOptics and kin: the guess for a camera that names no scale."""
# Manuals give speeds to a tenth of a degree per second.
SPEED_TOLERANCE, SPEED_ROUNDING_DEG_S = 0.1, 0.05
PAN_RANGE_DEG = (100.0, 250.0)
"""A head's pan reaches further each way than the first, and less far than the second."""


class Scale(NamedTuple):
    """The size of a degree that calibration works with, and where it came from."""

    counts_per_degree: float
    source: Literal["user", "landmarks", "camera"]
    sheet: DataSheet

    @property
    def steps_to_check(self) -> int:
        return len(self.sheet.speeds_deg_s) if self.source == "camera" else 0

    def check_range(self) -> None:
        """Refuse a scale from the user by which the reading's whole range is too small a turn."""
        first, last = self.sheet.reading_range or (0.0, math.inf)
        if self.source == "user" and (span_deg := (last - first) / self.counts_per_degree) < 2 * PAN_RANGE_DEG[0]:
            raise self.too_large(f"the head would pan only {span_deg:.0f} deg")

    def too_large(self, evidence: str) -> FaultError:
        return Code.SCALE_TOO_LARGE.error(scale=f"{self.counts_per_degree:.4g}", evidence=evidence)

    def check(self, speeds_deg_s: Sequence[float]) -> bool:
        """Return whether landmarks or the first steps' speeds bear the scale out. Raise if those speeds refute it."""
        manual_scale, manual_deg_s = self.sheet.counts_per_degree, self.sheet.speeds_deg_s
        if manual_scale and manual_deg_s:
            ratio = self.counts_per_degree / manual_scale
            is_that_model = all(
                not speed or abs(ratio * speed - stated) <= SPEED_TOLERANCE * stated + SPEED_ROUNDING_DEG_S
                for speed, stated in zip(speeds_deg_s, manual_deg_s, strict=False)
            )
            if not is_that_model and self.source == "camera":
                raise Code.SCALE_UNKNOWN.error(cause="the camera reports a Sony model but does not turn at its speeds")
            if is_that_model and len(speeds_deg_s) >= len(manual_deg_s):
                if abs(ratio - 1) > SCALE_TOLERANCE:
                    raise Code.SCALE_DISPUTED.error(
                        source="the camera's model and speeds",
                        found=f"{manual_scale:g}",
                        given=f"{self.counts_per_degree:.4g}",
                    )
                return True
        return self.source == "landmarks"
