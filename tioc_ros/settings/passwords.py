"""Settings become ROS parameters, which any node can read and any bag can record. So passwords stay out of them.

An address has {password} where its password belongs, and an environment variable holds the password itself.
"""

import os
import re
from urllib.parse import quote

from tioc_ros.errors import InputError

PASSWORD = "{password}"
HIDDEN_PATHS = {"video.source": ("{path}", "TIOC_VIDEO_PATH"), "head.picture": ("{picture_path}", "TIOC_PICTURE_PATH")}
"""For each setting that names a stream: what stands for its path, and the environment variable that holds the path."""
_BEFORE_HOST = re.compile(r"(:/+[^\s/:@]*:)(?!\{password\}@).+@|([^\s/:]+:)(?![/\s]|\{password\}@)\S+@")
_NAMES = "pass(?:word|wd|phrase|code)?|pas|pwd?|pswd?|(?<!profile)(?<!profile_)token|secret|auth(?:basic)?|key"
# Some cameras put an underscore between their fields, as in /user=admin_password=_channel=1.
_IN_FIELD = re.compile(rf"((?:{_NAMES})=)(?!\{{password\}}|[&;]|_channel=)\S+", re.IGNORECASE)


def masked(text: str) -> str:
    """Return a message with *** for the password of each address in it."""
    text = _BEFORE_HOST.sub(lambda found: f"{found[1] or found[2]}***@", text)
    return _IN_FIELD.sub(r"\1***", text) if ":/" in text else text


def refuse_password(setting_name: str, url: str, variable: str) -> None:
    is_file = url.startswith("/") and ":/" not in url
    if not is_file and masked(url) != url:
        raise InputError(
            f"{setting_name} must not hold a password; write {PASSWORD} in its place, "
            f"and put it in the environment variable {variable}"
        )


def hide_path(source: str, setting_name: str = "video.source") -> tuple[str, dict[str, str]]:
    """Replace all after a stream's host with {path}. Return that address, and the environment variable for the rest.

    Some cameras have a secret there that nothing marks as one, such as rtsps://host/0aZ9xQ.
    """
    found = re.fullmatch(r"(.+?://[^/?]*)([/?].+)", source)
    placeholder, variable = HIDDEN_PATHS[setting_name]
    return (found[1] + placeholder, {variable: found[2]}) if found else (source, {})


def with_password(url: str, variable: str) -> str:
    """Return the address with its path and password filled in from the environment. Never show or log it."""
    for placeholder, path_variable in HIDDEN_PATHS.values():
        if placeholder in url and path_variable not in os.environ:
            raise InputError(f"the camera's address has {placeholder}; write the stream's path in its place")
        url = url.replace(placeholder, os.environ.get(path_variable, ""))
    password = os.environ.get(variable, "")
    if not password:
        if PASSWORD in url:
            raise InputError(f"the camera's address has {PASSWORD}, but the environment variable {variable} is not set")
        return url
    url = re.sub(r"^([^/]+://[^/:?]*)(?::\{password\})?@", rf"\1:{quote(password, safe='')}@", url)
    # Not every camera decodes its path, so only what would break the address is escaped there.
    return url.replace(PASSWORD, quote(password, safe="!$'()*,/:=@"))
