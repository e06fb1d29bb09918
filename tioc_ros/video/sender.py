"""The child process that passes a film from its standard input to a server. It ends at the first fault."""

import os
import re
import signal
import ssl
import time
from contextlib import ExitStack, closing

import av

from tioc_ros.video.srt import SrtCaller

ADDRESS_VARIABLE = "TIOC_STREAM_ADDRESS"
PATIENCE_S = 10
# Some servers refuse a key only once they have studied the film's first two seconds.
TAKEN_AFTER_S = 3
_SYSTEM_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
_FORMATS = {"rtmp": "flv", "rtmps": "tee", "rtsp": "rtsp", "srt": "mpegts"}
_OPTIONS = {"flv": {"flvflags": "no_duration_filesize"}, "rtsp": {"rtsp_transport": "tcp"}}


def _verified(address: str) -> str:
    """Return an rtmps:// address for FFmpeg's tee, the only way by which PyAV 17 passes options to a connection."""
    # PyAV's own TLS library does not know where this system keeps its authorities.
    authorities = ssl.get_default_verify_paths().cafile or _SYSTEM_AUTHORITIES
    options = f"f=flv:flvflags=no_duration_filesize:flush_packets=1:tls_verify=1:ca_file={_escaped(authorities)}"
    return _escaped(f"[{options}]{address}")


def _escaped(text: str) -> str:
    return re.sub(r"\W", r"\\\g<0>", text)


def main() -> None:
    address = os.environ[ADDRESS_VARIABLE]
    scheme = address.partition(":")[0]
    with ExitStack() as stack:
        film = stack.enter_context(av.open("pipe:0", format="nut", options={"analyzeduration": "100000"}))
        # Unhandled, the alarm ends the process even while FFmpeg waits.
        signal.alarm(PATIENCE_S)
        target = stack.enter_context(closing(SrtCaller(address))) if scheme == "srt" else address
        options = {"flush_packets": "1", **_OPTIONS.get(_FORMATS[scheme], {})}
        target = _verified(address) if scheme == "rtmps" else target
        server = stack.enter_context(av.open(target, "w", _FORMATS[scheme], container_options=options))
        streams = [server.add_stream_from_template(stream, opaque=True) for stream in film.streams]
        server.start_encoding()
        told, connected_s = False, time.monotonic()
        for packet in film.demux():
            signal.alarm(PATIENCE_S)
            if packet.size:
                sent_s = (packet.dts or 0) * (packet.time_base or 0)
                if not told and sent_s > TAKEN_AFTER_S and time.monotonic() - connected_s > 1:
                    told = bool(os.write(1, b"+"))
                packet.stream = streams[packet.stream_index]
                server.mux(packet)


if __name__ == "__main__":
    main()
