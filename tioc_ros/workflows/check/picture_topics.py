"""A wide camera that publishes its pictures on a topic."""

import os
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import NamedTemporaryFile

from tioc_ros.faults import Fault
from tioc_ros.node_processes import FAULT_FILE_VARIABLE, node_command, read_fault
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.check.finding import Finding, fail, found, warn
from tioc_ros.workflows.check.topics import TopicSample, check_players, listen
from tioc_ros.workflows.check.wide_camera import LEAST_WATCH_S

_PRIVATE_TOPICS = {"topics.players": "tioc_check/players", "topics.ball": "tioc_check/ball"}
_NODE_NAME = "tioc_check_detector"
# The detector may take several rounds of listening to start. Its first reports may come before its first picture.
_MOST_ROUNDS, _EARLY_REPORTS = 4, 3


def check_picture_topics(heard: TopicSample, settings: Settings, watch_s: float) -> Iterator[Finding]:
    """Start the detector on the topics, with its players and ball on topics that no controller follows."""
    video, watch_s = settings.video, max(watch_s, LEAST_WATCH_S)
    topics = [video.boxes_topic] if video.boxes_topic else [video.image_topic, video.compressed_topic]
    if not any(heard["published"].get("/" + topic.lstrip("/")) for topic in topics):
        # Unless a topic was named, the camera may be one that only the launch will be told of.
        named = any(name.startswith("video.") and name.endswith("_topic") for name in settings.given)
        advice = "so the wide camera was not tried. Start its driver, or give --video."
        yield (fail if named else warn)(f"Nothing publishes {' or '.join(topics)}, {advice}")
        return
    settings = settings.changed(_PRIVATE_TOPICS)
    given = {name: value for name, value in settings.given.items() if name.startswith(("video.", "detector."))}
    given |= settings.court.as_overrides() | _PRIVATE_TOPICS
    command = node_command("detector", given, "-r", f"__node:={_NODE_NAME}")
    with NamedTemporaryFile() as fault_file:
        environment = os.environ | {FAULT_FILE_VARIABLE: fault_file.name}
        with Popen(command, env=environment, stdout=DEVNULL, stderr=DEVNULL) as detector:
            try:
                for _ in range(_MOST_ROUNDS):
                    heard = listen(settings, watch_s)
                    arrivals_s = [arrival_s for arrival_s, *_ in heard["players"]]
                    steady = bool(arrivals_s) and arrivals_s[-1] - arrivals_s[0] > 0.7 * watch_s
                    reports = heard["diagnostics"].get(f"/{_NODE_NAME}", [{}])
                    ended = detector.poll() is not None
                    fault = read_fault(Path(fault_file.name)) if ended else Fault.from_values(reports[-1])
                    if steady or ended or (fault and not arrivals_s and len(reports) > _EARLY_REPORTS):
                        break
            finally:
                detector.terminate()
    if steady:
        yield from check_players(heard, settings)
        yield from [found(fault)] if fault else []
    else:
        yield fail(str(fault or f"No steady pictures come on {' or '.join(topics)}."), fault)
