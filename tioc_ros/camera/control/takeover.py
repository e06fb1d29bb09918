"""What a person wants of the camera: by joystick, by nudges, by the camera's own remote, or by a standing request."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tioc_ros.camera.policy import Mode, Override
from tioc_ros.settings.camera import AXES
from tioc_ros.settings.joystick import Joystick

NUDGE_TIMEOUT_S = 0.25
REQUESTS = {"resume": None, "hold": Mode.HOLD, "home": Mode.HOME, "wide": Mode.WIDE}
"""The modes that a person can request. Each has a ROS service and a joystick button of that name."""


class _Push(NamedTuple):
    until_s: float = -math.inf
    speeds_deg_s: tuple[float, ...] = ()


class Takeover:
    """Merges a person's inputs into one `Override` for the policy. Times are on any steady clock."""

    def __init__(self, joystick: Joystick, top_speeds_deg_s: Mapping[str, float], has_model: bool = True) -> None:
        """`top_speeds_deg_s` names the axes that are on."""
        self._joystick, self._top_speeds_deg_s, self._has_model = joystick, top_speeds_deg_s, has_model
        self._standing = None if has_model else Override(Mode.HOLD)
        # Highest priority first.
        self._pushes = dict.fromkeys(("remote", "stick", "nudge"), _Push())
        self._held: set[int] = set()
        self._zoom_was_centred = False
        self.fault = ""

    def request(self, mode: Mode | None, pose_deg: tuple[float | None, ...] = (None, None, None)) -> str:
        """Set the standing mode (None resumes tracking) and end any steering. Return why it is refused, or ""."""
        if mode in (None, Mode.WIDE) and not self._has_model:
            return "there is no model to hand over to"
        if mode is Mode.WIDE and "zoom" not in self._top_speeds_deg_s:
            return "the zoom is not among control.axes"
        self._standing = None if mode is None else Override(mode, pose_deg=pose_deg)
        self._pushes = dict.fromkeys(self._pushes, _Push())
        return ""

    def stick(self, now_s: float, axes: Sequence[float], buttons: Sequence[int]) -> None:
        """Take one reading of the joystick."""
        held = {index for index, is_down in enumerate(buttons) if is_down}
        for name, mode in REQUESTS.items():
            if getattr(self._joystick, f"{name}_button") in held - self._held - {self._joystick.enable_button}:
                self.request(mode)
        self._held = held
        self._push("stick", now_s, self._joystick.silent_after_s, self._stick_shares(axes, buttons))

    def nudge(self, now_s: float, right: float, up: float, zoom_in: float) -> None:
        """Steer at these shares of the top speeds, from -1 to 1, for NUDGE_TIMEOUT_S."""
        shares = [0.0 if math.isnan(share) else min(max(share, -1.0), 1.0) for share in (right, up, -zoom_in)]
        self._push("nudge", now_s, NUDGE_TIMEOUT_S, shares)

    def remote(self, now_s: float) -> None:
        """Note that a person is moving the head with the camera's own controls."""
        self._steer("remote", _Push(now_s))

    @property
    def standing_mode(self) -> Mode | None:
        """The request that holds once nobody steers."""
        return self._standing.mode if self._standing else None

    def override(self, now_s: float) -> Override | None:
        for push in self._pushes.values():
            if now_s < push.until_s:
                return Override(Mode.MANUAL, *push.speeds_deg_s)  # type: ignore[arg-type]
        if now_s < max(push.until_s for push in self._pushes.values()) + self._joystick.hand_back_s:
            return Override(Mode.MANUAL)
        return self._standing

    def _push(self, source: str, now_s: float, for_s: float, shares: Sequence[float]) -> None:
        """Steer for `for_s` at shares of the top speeds, positive to the right, upwards and wider. Zeros let go."""
        speeds = tuple(share * self._top_speeds_deg_s.get(axis, 0.0) for axis, share in zip(AXES, shares, strict=True))
        if any(speeds):
            self._steer(source, _Push(now_s + for_s, speeds))
        else:
            self._pushes[source] = _Push(min(self._pushes[source].until_s, now_s))

    def _steer(self, source: str, push: _Push) -> None:
        self._pushes[source] = push
        if self.standing_mode in (Mode.HOME, Mode.SHOT):
            # Whoever steers away from a fixed place does not want to be taken back.
            self._standing = Override(Mode.HOLD)

    def _stick_shares(self, axes: Sequence[float], buttons: Sequence[int]) -> tuple[float, float, float]:
        joystick, button = self._joystick, self._joystick.enable_button

        def share(axis: int) -> float:
            """Return a stick's deflection from -1 to 1, rescaled to be zero at the edge of the dead zone."""
            value = axes[axis] if axis < len(axes) and math.isfinite(axes[axis]) else 0.0
            return math.copysign(max(min(abs(value), 1.0) - joystick.dead_zone, 0.0) / (1 - joystick.dead_zone), value)

        self.fault = ""
        if joystick.axis >= len(axes) or not math.isfinite(axes[joystick.axis]):
            self.fault = f"The joystick gives no value for axis {joystick.axis}; check joystick.axis."
        elif button is not None and button >= len(buttons):
            self.fault = f"The joystick has no button {button}; check joystick.enable_button."
        # On some pads that axis is a trigger or a throttle, which rests at one end.
        self._zoom_was_centred |= not share(joystick.zoom_axis)
        if self.fault or (button is not None and not buttons[button]):
            return 0.0, 0.0, 0.0
        return (
            share(joystick.axis) * (1 if joystick.inverted else -1),
            share(joystick.tilt_axis) * (-1 if joystick.tilt_inverted else 1) * (joystick.tilt_axis != joystick.axis),
            -share(joystick.zoom_axis) * self._zoom_was_centred * (joystick.zoom_axis != joystick.axis),
        )
