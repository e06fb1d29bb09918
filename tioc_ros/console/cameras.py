"""From what a user types about the cameras and the stream to settings, with each password taken out of its address."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from tioc_ros.console.server import Refusal
from tioc_ros.console.venue import Venue
from tioc_ros.errors import InputError
from tioc_ros.rigs.address import parse_address
from tioc_ros.settings.film import STREAM_SCHEMES
from tioc_ros.settings.passwords import PASSWORD
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides

_STREAM = re.compile(r"(?P<scheme>rtsps?|https?)://(?:(?P<user>[^:/@]*)(?::(?P<password>.*))?@)?(?P<rest>[^@/\s]\S*)")


def require_valid(typed: Overrides, advice: str) -> Settings:
    """Return the settings. If they are not valid, refuse with `advice`, as their own message names settings."""
    try:
        return Settings.of(typed)
    except InputError as error:
        raise Refusal(advice) from error


def video_source(address: str, password: str, venue: Venue, stored: str = "") -> tuple[str, str]:
    """Return a camera's address without its password, and the password. A blank address means the `stored` one."""
    address = address.strip() or stored
    if found := _STREAM.fullmatch(address):
        typed = unquote((found["password"] or "").replace("{password}", ""))
        user = f"{found['user']}@" if found["user"] else ""
        if password and not user and "{password}" not in address:
            raise Refusal("Put the camera's user name into its address too, as in rtsp://admin@CAMERA/stream.")
        return f"{found['scheme']}://{user}{found['rest']}", password or typed
    if (stored and address == stored) or re.fullmatch(r"/dev/(video\d+|v4l/by-(id|path)/[\w.:-]+)", address):
        return address, ""
    if ":" in address or not (file := venue.inside(Path(address))).is_file():
        raise Refusal("Give the camera as rtsp://CAMERA/stream, as /dev/video0, or as a video in the venue's folder.")
    return str(file), ""


def head_url(scheme: str, host: str, user: str) -> str:
    name = f"{quote(user.strip(), safe='')}@" if user.strip() and scheme.startswith("onvif") else ""
    if re.fullmatch(r"[\w.:\[\]-]+", host.strip()):
        with suppress(InputError):
            return str(parse_address(f"{scheme}://{name}{host.strip()}"))
    raise Refusal("Give the PTZ camera's address alone, with any port after a colon.")


def stream_address(address: str, key: str, stored: str) -> tuple[str, str]:
    """Return a site's address with a placeholder for its key, and the key. A key alone goes with the `stored` one."""
    address, key = address.strip() or stored * bool(key.strip()), key.strip()
    if (address or key) and not re.match(rf"({'|'.join(STREAM_SCHEMES)})://[^/?]", address):
        raise Refusal(f"The site's address must start with {', '.join(f'{one}://' for one in STREAM_SCHEMES)}")
    if not key and (whole := re.fullmatch(r"(rtmps?://[^/]+/.+)/([^/{]+)", address)):
        address, key = whole.groups()
    if key and PASSWORD not in address:
        joint = ("&" if "?" in address else "?") + "streamid=" if address.startswith("srt") else "/"
        address = address.rstrip("/") + joint + PASSWORD
    if PASSWORD in address and not key:
        raise Refusal("Enter the stream key too.")
    require_valid({"film.stream": address}, "Check the site's address, and put its key into the key's own box.")
    return address, key


def without_path(address: str) -> str:
    """Return what may be shown of an address. Some cameras have a secret in its path."""
    return re.sub(r"(?<=://)([^/?]*)[/?].+", r"\1/…", address)
