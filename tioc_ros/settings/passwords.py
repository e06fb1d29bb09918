"""Settings become ROS parameters, which any node can read and any bag can record. So passwords stay out of them."""

from tioc_ros.errors import InputError


def refuse_password(setting_name: str, url: str, variable: str) -> None:
    if ":" in url.split("//", 1)[-1].rpartition("@")[0]:
        raise InputError(f"{setting_name} must not hold a password; put it in the environment variable {variable}")
