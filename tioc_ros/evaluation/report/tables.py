"""The page's tables, as HTML. Whatever comes from a user's files is escaped here."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from tioc_ros.evaluation.report.findings import Findings
from tioc_ros.evaluation.report.palette import OPERATOR_COLOUR
from tioc_ros.settings.resolved import Settings

_MISSING = "–"
_OFFLINE = ' <span class="tag">offline</span>'
SIMULATED = ' <span class="tag warning">simulated</span>'


def headlines(findings: Findings, fov_deg: float) -> str:
    robot = next(method for method in findings["methods"] if method["name"] == findings["controller"])
    cards = [
        (f"{math.sqrt(robot['mse_deg2']):.1f}°", "off the operator's pan", f"RMS; the picture is {fov_deg:g}° wide"),
        (_times(robot["accel_over_operator"]), "the operator's acceleration", "less is calmer"),
    ]
    for key, label in (("ball", "of the time, the ball is in the picture"), ("share", "of players are in the picture")):
        if (share := robot[f"{key}_in_frame"]) is not None:
            cards.append((_percent(share), label, f"operator: {_percent(findings[f'operator_{key}_in_frame'])}"))
    return "".join(f"<li><b>{value}</b> {label}<small>{beside}</small></li>" for value, label, beside in cards)


def error_table(findings: Findings, colours: Sequence[str]) -> str:
    longest = max((method["mse_interval_deg2"] or [method["mse_deg2"]])[-1] for method in findings["methods"])
    return _table(
        ("Method", "Per frame (deg²)", "95% interval", "Equation 3 (deg²)", "99% are within"),
        (
            (
                f"{_name(method, colour)}<small>{escape(method['remark'])}</small>",
                f"<b>{method['mse_deg2']:.2f}</b>"
                + _bar(method["mse_deg2"], longest, colour, method["mse_interval_deg2"]),
                "{:.1f} to {:.1f}".format(*method["mse_interval_deg2"]) if method["mse_interval_deg2"] else _MISSING,
                f"{method['sequence_loss_deg2']:,.0f}",
                f"{method['p99_error_deg']:.1f}°",
            )
            for method, colour in zip(findings["methods"], colours, strict=True)
        ),
    )


def picture_table(findings: Findings, colours: Sequence[str]) -> str:
    operator: dict[str, Any] = {
        "name": "operator",
        "offline": False,
        "accel_over_operator": 1.0,
        "moves_while_operator_rests": 0.0,
        "share_in_frame": findings["operator_share_in_frame"],
        "ball_in_frame": findings["operator_ball_in_frame"],
    }
    shares = {"Players in the picture": "share_in_frame", "Ball in the picture": "ball_in_frame"}
    shares = {heading: key for heading, key in shares.items() if operator[key] is not None}
    return _table(
        ("Method", "Acceleration over the operator's", "Moves while the operator rests", *shares),
        (
            (
                _name(method, colour),
                _times(method["accel_over_operator"]),
                _percent(method["moves_while_operator_rests"]),
                *(_percent(method[key]) for key in shares.values()),
            )
            for method, colour in zip([operator, *findings["methods"]], [OPERATOR_COLOUR, *colours], strict=True)
        ),
    )


def limits_table(findings: Findings, colours: Sequence[str]) -> str:
    limits = Settings.of(findings["settings"]).limits
    speed, accel = limits.max_speed_deg_s, limits.max_accel_deg_s2
    return _table(
        (
            "Method",
            "Peak speed (°/s)",
            f"Time at {speed:g} °/s or more",
            "Peak acceleration (°/s²)",
            f"Time at {accel:g} °/s² or more",
            "Limits",
        ),
        (
            (
                _name(method, colour),
                f"{method['peak_speed_deg_s']:,.1f}",
                _percent(method["share_at_speed_limit"]),
                f"{method['peak_accel_deg_s2']:,.1f}",
                _percent(method["share_at_accel_limit"]),
                "kept" if method["keeps_limits"] else '<span class="tag warning">broken</span>',
            )
            for method, colour in zip(findings["methods"], colours, strict=True)
        ),
    )


def moments_table(findings: Findings) -> str:
    rows = []
    for moment in findings["worst_moments"]:
        recording = findings["recordings"][findings["sequences"][moment["sequence"]]["recording"]]
        time_s = moment["time_s"] - recording["start_s"]
        where = f"{_clock(time_s)} of <bdi>{escape(recording['name'])}</bdi>"
        rows.append(
            (
                f'<button data-sequence="{moment["sequence"]}" data-time="{time_s}">Show {where}</button>',
                f"<b>{abs(moment['error_deg']):.1f}°</b> too far {'right' if moment['error_deg'] > 0 else 'left'}",
                f"{abs(moment['floor_error_deg']):.1f}°",
                f"{moment['operator_deg']:+.1f}°",
            )
        )
    return _table(("Moment", "Error", "Error with perfect foresight", "Operator's pan"), rows)


def provenance(findings: Findings) -> str:
    """Return HTML that lists the recordings, each model's training summary, and the settings."""
    blocks = [f"<p>Recordings: {', '.join(map(_recording, findings['recordings']))}</p>"]
    for model in findings["models"]:
        title = f"<bdi>{escape(model['name'])}</bdi>: the {escape(model['method'])} method"
        blocks.append(_facts(title + f", trained on{SIMULATED} play" * model["simulated"], model["summary"]))
    return "".join([*blocks, _facts("Settings", findings["settings"])])


def _clock(time_s: float) -> str:
    """Format a time as [h:]m:ss.s, as clockText in replay.js does."""
    minutes, tenths = divmod(int(10 * time_s + 0.5), 600)
    return (f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)) + f":{tenths / 10:04.1f}"


def _facts(title: str, values: dict[str, Any]) -> str:
    texts = {name: f"{value:.6g}" if isinstance(value, float) else str(value) for name, value in values.items()}
    rows = "".join(f"<div><dt>{escape(name)}</dt><dd>{escape(text)}</dd></div>" for name, text in texts.items())
    return f"<h3>{title}</h3><dl>{rows}</dl>"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Each cell carries its heading, which a narrow screen shows beside it."""
    head = "".join(f'<th scope="col">{heading}</th>' for heading in headings)
    cells = "".join(f'<td data-heading="{heading}"><div>{{}}</div></td>' for heading in headings[1:])
    body = "".join(f'<tr><th scope="row">{{}}</th>{cells}</tr>'.format(*row) for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _bar(value: float, longest: float, colour: str, interval: Sequence[float] | None) -> str:
    scale = 100 / max(longest, value, 1e-9)
    bar = f'<i style="width:{value * scale:.1f}%;background:{colour}"></i>'
    whisker = (
        f'<u style="left:{interval[0] * scale:.1f}%;right:{100 - interval[1] * scale:.1f}%"></u>' if interval else ""
    )
    return f'<div class="bar" aria-hidden="true">{bar}{whisker}</div>'


def _name(method: dict[str, Any], colour: str) -> str:
    return f'<i class="dot" style="background:{colour}"></i>{escape(method["name"])}{_OFFLINE * method["offline"]}'


def _recording(recording: dict[str, Any]) -> str:
    return f"<bdi>{escape(recording['name'])}</bdi>{SIMULATED if recording['simulated'] else ''}"


def _percent(share: float | None) -> str:
    return _MISSING if share is None else f"{share:.1%}"


def _times(ratio: float | None) -> str:
    return _MISSING if ratio is None else f"{ratio:.2f}×"
