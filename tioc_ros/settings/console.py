"""Settings of the web console."""

from dataclasses import dataclass

from tioc_ros.settings.section import Section, setting

SECRET_VARIABLE = "TIOC_CONSOLE_SECRET"


@dataclass(frozen=True)
class Console(Section):
    """Where the console is served."""

    prefix = "console"
    host: str = setting(
        "127.0.0.1", "The address to serve on. 0.0.0.0 lets tablets on the network in, with a secret.", flag="--host"
    )
    port: int = setting(8800, "The port to serve on; 0 picks a free one.", bounds=(0, 65535), flag="--port")
