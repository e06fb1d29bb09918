"""Settings of the wide camera and the detector."""

from dataclasses import dataclass

from tioc_ros.settings.passwords import refuse_password
from tioc_ros.settings.section import Section, setting

PASSWORD_VARIABLE = "TIOC_VIDEO_PASSWORD"


def is_live(source: str) -> bool:
    """Return whether a video source is a stream or a device, and so no file."""
    return "://" in source or source.startswith("/dev/")


@dataclass(frozen=True)
class Video(Section):
    """Where the detector node's pictures come from."""

    prefix = "video"
    source: str = setting("", "A video file, a device such as /dev/video0, or an rtsp:// address. Empty: the topics.")
    points: str = setting("", "The file of u_px,v_px,x_m,y_m that ties the picture to the court.")
    image_topic: str = setting("image", "Topic of sensor_msgs/Image.")
    compressed_topic: str = setting("image/compressed", "Topic of sensor_msgs/CompressedImage.")
    boxes_topic: str = setting(
        "", "Topic of another detector's vision_msgs/Detection2DArray, to use in place of pictures."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_password("video.source", self.source, PASSWORD_VARIABLE)


@dataclass(frozen=True)
class Detector(Section):
    """How people and the ball are found in a picture."""

    prefix = "detector"
    margin_m: float = setting(0.5, "People further than this outside the court are left out.", "m", (0, 20))
    still_s: float = setting(120.0, "What stands still for longer than this becomes background.", "s", (1, 3600))
    learn_ball: bool = setting(
        True, "Learn the ball beside the points: from a live camera, and before a video of over a minute is filmed."
    )
    onnx: str = setting("", "A YOLO or DETR network to use in place of the built-in detector.", flag="--onnx")
    min_score: float = setting(0.4, "The least confidence of a network's box.", bounds=(0, 1), flag="--min-score")
    person_class: int | None = setting(
        None,
        "The network's number for a person. Unset: 1 for DETR's 91 COCO classes, else 0.",
        bounds=(0, 100000),
        flag="--person-class",
    )
    ball_class: int | None = setting(
        None,
        "The network's number for the ball. Unset: COCO's sports ball, if the network has COCO's classes.",
        bounds=(0, 100000),
        flag="--ball-class",
    )
