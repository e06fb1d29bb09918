"""A wide camera that publishes its pictures on a topic."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile

from tioc_ros.node_processes import node_command
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.check.finding import Finding, fail, warn
from tioc_ros.workflows.check.topics import Heard, check_players, listen
from tioc_ros.workflows.check.wide_camera import LEAST_WATCH_S

_PRIVATE_TOPIC = "tioc_check/players"
# The detector may take several spells of listening to start.
_MOST_SPELLS = 4
_COMPLAINT = re.compile(r"^\[(?:WARN|ERROR|FATAL)\].*?\]: (.*)", re.MULTILINE)


def check_picture_topics(heard: Heard, settings: Settings, watch_s: float) -> Iterator[Finding]:
    """Start the detector on the topics, with its players on a topic that no controller follows."""
    video, watch_s = settings.video, max(watch_s, LEAST_WATCH_S)
    topics = [video.boxes_topic] if video.boxes_topic else [video.image_topic, video.compressed_topic]
    if not any(heard["published"].get("/" + topic.lstrip("/")) for topic in topics):
        # Unless a topic was named, the camera may be one that only the launch will be told of.
        named = any(name.startswith("video.") and name.endswith("_topic") for name in settings.given)
        advice = "so the wide camera was not tried. Start its driver, or give --video."
        yield (fail if named else warn)(f"Nothing publishes {' or '.join(topics)}, {advice}")
        return
    settings = settings.changed({"topics.players": _PRIVATE_TOPIC})
    given = {name: value for name, value in settings.given.items() if name.startswith(("video.", "detector."))}
    command = node_command("detector", given | settings.court.as_overrides() | {"topics.players": _PRIVATE_TOPIC})
    with NamedTemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as detector:
        try:
            for _ in range(_MOST_SPELLS):
                heard = listen(settings, watch_s)
                arrivals_s = [arrival_s for arrival_s, *_ in heard["players"]]
                steady = bool(arrivals_s) and arrivals_s[-1] - arrivals_s[0] > 0.7 * watch_s
                complaints = _COMPLAINT.findall(Path(log.name).read_text(errors="replace"))
                if steady or (complaints and not arrivals_s) or detector.poll() is not None:
                    break
        finally:
            detector.terminate()
    if steady:
        yield from check_players(heard, settings)
        yield from map(warn, dict.fromkeys(complaints))
    else:
        yield fail(complaints[-1] if complaints else f"No steady pictures come on {' or '.join(topics)}.")
