"""Settings of the evaluation's report."""

from dataclasses import dataclass

from tioc_ros.settings.section import Section, setting


@dataclass(frozen=True)
class Reporting(Section):
    """What the report assumes."""

    prefix = "report"
    fov_deg: float = setting(
        35.0, "Width of the picture. Unless you give it, a recorded width is used.", "deg", (1, 170), flag="--fov"
    )
