"""Pictures out of ROS messages' fields."""

from typing import Any, cast

import cv2
import numpy as np

from tioc_ros.errors import InputError
from tioc_ros.video.picture import Picture

_ENCODINGS = {
    "bgr8": (3, None),
    "8UC3": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "mono8": (1, cv2.COLOR_GRAY2BGR),
    "8UC1": (1, cv2.COLOR_GRAY2BGR),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
    # OpenCV names a Bayer pattern by its second row.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2BGR),
}


def raw_picture(data: Any, encoding: str, width_px: int, height_px: int, step: int) -> Picture:
    """Unpack the fields of a sensor_msgs/Image."""
    if encoding not in _ENCODINGS:
        raise InputError(f"pictures in '{encoding}' cannot be read; use one of {', '.join(_ENCODINGS)}")
    channels, conversion = _ENCODINGS[encoding]
    odd_pairs = channels == 2 and width_px % 2
    if len(data) != height_px * step or step < width_px * channels or min(width_px, height_px) < 1 or odd_pairs:
        raise InputError(f"a picture's {len(data)} bytes do not make {width_px} x {height_px} in '{encoding}'")
    rows = np.frombuffer(data, np.uint8).reshape(height_px, step)[:, : width_px * channels]
    packed = rows.reshape(height_px, width_px, channels)
    return packed if conversion is None else cast(Picture, cv2.cvtColor(packed, conversion))


def decoded_picture(data: Any) -> Picture:
    """Decode the bytes of a sensor_msgs/CompressedImage."""
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if len(data) else None
    if picture is None:
        raise InputError("a compressed picture is neither JPEG nor PNG")
    return cast(Picture, picture)
