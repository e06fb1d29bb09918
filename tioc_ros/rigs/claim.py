"""One program at a time drives a head. The lock is the kernel's, so it ends with its process, however that dies."""

import fcntl
import hashlib
import os
import posixpath
import socket
from contextlib import suppress
from pathlib import Path

from tioc_ros.faults import Code, FaultError
from tioc_ros.rigs.address import DEFAULT_PORTS, Address, parse_address

# Not TMPDIR, which can differ between the two programs.
LOCK_FOLDER = Path("/tmp")


class InUseError(FaultError):
    """Another program on this machine has the claim."""


class Claim:
    """The sole use of something on this machine, until `close`."""

    def __init__(self, key: str, what: str, holder: str) -> None:
        """`key` identifies the thing. `what` and `holder` name it and us to whoever is refused."""
        path = LOCK_FOLDER / f"tioc-{hashlib.sha256(key.encode()).hexdigest()[:16]}.lock"
        # Linux refuses O_CREAT on another user's file in /tmp, so making it and opening it are separate steps.
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            path.chmod(0o666)
        self._file = os.fdopen(os.open(path, os.O_RDWR | os.O_NOFOLLOW), "r+b", buffering=0)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            with self._file:
                other = self._file.read(200).decode(errors="replace") or "another program"
            raise InUseError(Code.HEAD_IN_USE.fault(what=what, holder=other)) from None
        with suppress(OSError):  # On a full disk the lock holds all the same, without its holder's name.
            self._file.truncate()
            self._file.write(f"{holder} (process {os.getpid()})".encode())

    def close(self) -> None:
        self._file.close()


def claim_camera(address: Address, holder: str) -> Claim:
    """Claim a camera under any of its names and protocols. Unusual ports may lead to different cameras."""
    host = address.host
    with suppress(OSError, UnicodeError):
        host = socket.gethostbyname(host)
    port = "" if address.port in DEFAULT_PORTS.values() else address.port
    return Claim(f"camera {host} {port}", f"the camera {address}", holder)


def claim_topic(domain_id: int, topic: str, holder: str) -> Claim:
    """Claim the right to publish commands on a topic, given by its full name."""
    return Claim(f"topic {domain_id} {topic}", f"the topic {topic}", holder)


def refuse_if_driven(*topics: str, namespace: str = "", url: str = "") -> None:
    """Refuse a second launch for the same command topic or camera, before it has started anything."""
    for topic in filter(None, topics):
        full_name = posixpath.join("/", namespace, topic)
        claim_topic(int(os.environ.get("ROS_DOMAIN_ID") or 0), full_name, "a launch").close()
    if url:
        claim_camera(parse_address(url), "a launch").close()
