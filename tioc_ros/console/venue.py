"""A venue's folder, which holds all that the console reads and writes.

Each sport has a folder with the command line's own files: rig.yaml, points.csv, lessons/ and models/.
"""

import json
import math
import os
import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tioc_ros.console.server import Refusal
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.config import read_config, write_config
from tioc_ros.files.model import BUILTIN
from tioc_ros.settings import head, vision
from tioc_ros.settings.console import SECRET_VARIABLE
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides
from tioc_ros.settings.sports import SPORTS

TIME_NAME = "%Y-%m-%d_%H-%M-%S"
"""Films, lessons and models are named by their time."""
_MAX_BYTES = 2**20
_CHOICES = {"sport": "", "simulated": False, "stream": "", "filming": "", "models": {}, "shots": {}}
_CHOICES |= {"lesson": False, "head_pictures": {}, "on_air": {}}
_SAVE_AGAIN_S = 3.0


class Outputs(NamedTuple):
    file: bool
    stream: bool


FILMING = {
    "": Outputs(file=False, stream=False),
    "file": Outputs(file=True, stream=False),
    "stream": Outputs(file=True, stream=True),
    "stream alone": Outputs(file=False, stream=True),
}
PASSWORD_VARIABLES = {
    "video.source": vision.PASSWORD_VARIABLE,
    "head.url": head.PASSWORD_VARIABLE,
    "head.picture": head.PICTURE_PASSWORD_VARIABLE,
}


class Venue:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.logs = self.folder / "logs"
        self._choices_file, self._passwords_file = self.folder / "console.json", self.folder / "passwords.json"
        self.choices: dict[str, Any] = _CHOICES | _read_json(self._choices_file)
        """What was chosen in the console. `models`, `shots` and `on_air` are by sport, and `head_pictures` by head."""
        self._writing = threading.Lock()
        self._pending: dict[Path, dict[str, Any]] = {}
        """The content of each file that is still to be written."""
        self.unsaved, self._tried_s = False, 0.0
        if not _is_well_formed(self.choices):
            raise InputError(
                f"{self._choices_file}: the sport, a model or a shot in it is not valid; mend it, or remove it"
            )
        if isinstance(picture := self.choices.pop("head_picture", None), str) and picture:
            self.choices["head_pictures"] = dict.fromkeys(self._owners_in_version_1("head.url"), picture)
        # On a full disk it still opens, and is upgraded as it is read.
        if (stored := self._stored_passwords()) != _read_json(self._passwords_file):
            with suppress(InputError):
                _write_json(self._passwords_file, stored, mode=0o600)

    def choose(self, **choices: Any) -> None:
        """A choice holds even if the disk is full or gone. It is then `unsaved`, until `save_if_due` succeeds."""
        with self._writing:
            self.choices = self._pending[self._choices_file] = self.choices | choices
            self._save()

    def save_if_due(self) -> None:
        if self.unsaved and time.monotonic() - self._tried_s > _SAVE_AGAIN_S:
            with self._writing:
                self._save()

    def _save(self) -> None:
        for path, content in list(self._pending.items()):
            with suppress(InputError):
                (_write_json if path == self._choices_file else write_config)(path, content)
                del self._pending[path]
        self.unsaved, self._tried_s = bool(self._pending), time.monotonic()

    @property
    def sport(self) -> str:
        return str(self.choices["sport"])

    def of_sport(self, name: str) -> list[Any]:
        return list(self.choices[name].get(self.sport, []))

    def choose_for_sport(self, name: str, values: list[Any]) -> None:
        self.choose(**{name: {**self.choices[name], self.sport: values}})

    def path(self, *names: str) -> Path:
        """Return a path in the sport's folder."""
        return self.inside(Path(self.sport, *names))

    def inside(self, path: Path) -> Path:
        """Return the full path, and refuse one that leads out of the venue's folder, also by a link."""
        if not (self.folder / path).resolve().is_relative_to(self.folder):
            raise Refusal("Only files in the venue's folder can be used.")
        return self.folder / path

    def new_path(self, folder: str, suffix: str = "") -> Path:
        """Return an unused path in a folder of the sport, named by the time."""
        while (path := self.path(folder, time.strftime(TIME_NAME) + suffix)).exists():
            time.sleep(0.2)
        return path

    @property
    def model(self) -> Path:
        """The model in use: the last that was chosen."""
        return self.path("models", names[-1]) if (names := self.of_sport("models")) else BUILTIN

    def settings(self, sport: str = "") -> Settings:
        """Return a sport's rig.yaml. Its points and kept play are beside it, wherever the folder has been moved."""
        path = self.inside(Path(sport or self.sport, "rig.yaml"))
        if (given := self._pending.get(path)) is None:
            given = read_config(path) if (sport or self.sport) and path.exists() else {}
        # A folder of version 1 has the head's picture among its choices alone.
        if picture := self.choices["head_pictures"].get(given.get("head.url")):
            given = {"head.picture": picture} | given
        beside = {"video.points": "points.csv", "keep.folder": "kept"}
        return Settings.of(
            given | {name: str(path.with_name(file)) for name, file in beside.items() if given.get(name)}
        )

    def write_settings(self, given: Overrides) -> None:
        """Replace the sport's rig.yaml. Like a choice, the settings hold even while they cannot be saved."""
        with self._writing:
            self._pending[self.path("rig.yaml")] = dict(Settings.of(given).given)
            self._save()

    def passwords(self) -> dict[str, str]:
        """Return the sport's passwords, by the environment variable that each one feeds. A missing one is blank."""
        given = self.settings().given
        stored = self._stored_passwords()
        cameras = {variable: stored.get(given.get(name, ""), "") for name, variable in PASSWORD_VARIABLES.items()}
        return {name: text for name, text in stored.items() if name.startswith("TIOC_")} | cameras

    def set_password(self, owner: str, password: str) -> None:
        """The owner is a camera's whole address, or the variable of the stream's key or of the console's secret."""
        _write_json(self._passwords_file, self._stored_passwords() | {owner: password}, mode=0o600)
        os.environ.update(self.passwords())

    def _stored_passwords(self) -> dict[str, str]:
        stored = {owner: str(text) for owner, text in _read_json(self._passwords_file).items()}
        if stored and self._passwords_file.stat().st_mode & 0o077:
            self._passwords_file.chmod(0o600)
        # Version 1 had one password for any wide camera, and one for any head and its picture.
        if text := stored.pop(vision.PASSWORD_VARIABLE, ""):
            stored |= dict.fromkeys(self._owners_in_version_1("video.source"), text)
        if text := stored.pop(head.PASSWORD_VARIABLE, ""):
            stored |= dict.fromkeys(
                [*self._owners_in_version_1("head.url"), *self.choices["head_pictures"].values()], text
            )
        return stored

    def _owners_in_version_1(self, setting: str) -> list[str]:
        """Return every address of the camera that the sport in use has, or else of the only camera on the network."""
        addresses = {sport: self.settings(sport).given.get(setting, "") for sport in SPORTS}
        hosts = {sport: address.split("/")[2] for sport, address in addresses.items() if "://" in address}
        owners = {hosts[self.sport]} if self.sport in hosts else set(hosts.values())
        return [addresses[sport] for sport, host in hosts.items() if {host} == owners]

    def secret(self) -> str:
        """Return what a tablet on the network must show. It is kept, so that tablets get in again after a power cut."""
        if not self._stored_passwords().get(SECRET_VARIABLE):
            self.set_password(SECRET_VARIABLE, secrets.token_urlsafe(16))
        return self._stored_passwords()[SECRET_VARIABLE]


def _is_well_formed(choices: dict[str, Any]) -> bool:
    try:
        shots = [shot for of_sport in choices["shots"].values() for shot in dict(of_sport).values()]
        return (
            all(type(choices[name]) is type(default) for name, default in _CHOICES.items())
            and all(isinstance(address, str) for address in choices["head_pictures"].values())
            and choices["sport"] in ("", *SPORTS)
            and all(Settings.of(dict(chosen)) for chosen in choices["on_air"].values())
            and choices["filming"] in FILMING
            and all(name.endswith(".npz") for names in choices["models"].values() for name in names)
            and all("pan_deg" in shot and math.isfinite(sum(shot.values())) for shot in shots)
        )
    except (AttributeError, TypeError, ValueError, OverflowError, InputError):
        return False


def _read_json(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        with path.open("rb") as stream:
            content = json.loads(stream.read(_MAX_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: line {error.lineno}: not valid JSON: {error.msg}") from error
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise InputError(f"{path}: it is not as the console wrote it; mend it, or remove it")
    return content


def _write_json(path: Path, content: dict[str, Any], mode: int = 0o666) -> None:
    with atomic_path(path) as draft:
        draft.touch(mode)
        draft.write_text(json.dumps(content, indent=1), encoding="utf-8")
