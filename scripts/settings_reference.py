"""Prints the settings reference, docs/settings.md."""

import inspect
import json
import math

from tioc_ros.settings.resolved import all_sections
from tioc_ros.settings.section import Setting, declared_settings

_INTRODUCTION = """\
# Settings

<!-- Made by `make docs` from the declarations in tioc_ros/settings/. -->

Each setting has one name as a ROS parameter and in a settings file, and some have a flag too. Flags win over the
file. One file serves both `tioc ... --config` and a launch file's `config:=`:

```yaml
/**:
  ros__parameters:
    limits:
      max_speed_deg_s: 10.0
```

A misspelt name, or a value out of range, is an error. Once a model is trained, its own `limits` are the defaults, and
its `court` holds.
"""


def reference_page() -> str:
    lines = [_INTRODUCTION]
    for section in all_sections():
        lines += [f"## {section.prefix}", "", inspect.getdoc(section) or "", ""]
        lines += ["| Name | Default | Values | Flag | Meaning |", "|---|---|---|---|---|"]
        lines += [*map(_row, declared_settings(section).values()), ""]
    return "\n".join(lines)


def _row(setting: Setting) -> str:
    default = "unset" if setting.default is None else f"`{json.dumps(setting.default)}`"
    flag = f"`{setting.flag}`" if setting.flag else ""
    cells = [f"`{setting.name}`", default, _values(setting), flag, setting.description.replace("|", r"\|")]
    return f"| {' | '.join(cells)} |"


def _values(setting: Setting) -> str:
    if setting.choices:
        return ", ".join(f"`{choice}`" for choice in setting.choices)
    low, high = setting.bounds
    span = f"{low:.10g} to {high:.10g}" if math.isfinite(low) or math.isfinite(high) else ""
    return f"{span} {setting.unit}".strip()


if __name__ == "__main__":
    print(reference_page(), end="")
