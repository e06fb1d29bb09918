import pytest

from tioc_ros.errors import InputError
from tioc_ros.files.config import MAX_BYTES, read_config, write_config

SETTINGS = {"limits.max_speed_deg_s": 10.0, "topics.joint": "1", "checks.clocks": False}


@pytest.mark.parametrize(
    "text",
    [
        "limits:\n  max_speed_deg_s: 10\ntopics:\n  joint: '1'\nchecks:\n  clocks: false\n",
        "\ufefflimits.max_speed_deg_s: 1e1\r\ntopics.joint: 1\r\nchecks.clocks: No\r\n",
        "limits: {max_speed_deg_s: 010}\ntopics: {joint: 1}\nchecks: {clocks: 'off'}\ncourt:\n  # length_m: 28\n",
        "/**:\n  ros__parameters:\n    use_sim_time: true\n    limits.max_speed_deg_s: '10'\n    topics.joint: 1\n"
        "gym:\n  trainer:\n    ros__parameters:\n      limits.max_speed_deg_s: 10.0\n      checks.clocks: false\n",
    ],
    ids=["nested", "flat from Windows", "inline with an emptied section", "ROS"],
)
def test_settings_as_people_type_them(tmp_path, text):
    (tmp_path / "my.yaml").write_bytes(text.encode())
    assert read_config(tmp_path / "my.yaml") == SETTINGS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("limits:\n  max_sped_deg_s: 10", "line 2: .*did you mean 'limits.max_speed_deg_s'"),
        ("max_speed_deg_s: 10", "did you mean 'limits.max_speed_deg_s'"),
        ("limits: 10", "did you mean 'limits.max_speed_deg_s'"),
        ("limits:\n  max_speed_deg_s: 10\n  max_speed_deg_s: 20", "line 3: .*given twice"),
        ("limits.max_speed_deg_s: 10,5", "must be a number, not '10,5'"),
        ("limits.max_speed_deg_s: 1:30", "must be a number"),
        ("limits.max_speed_deg_s: -3", "must be from"),
        ("limits.max_speed_deg_s: [10]", "one value"),
        ("limits:\n\tmax_speed_deg_s: 10", "line 2: .*not tabs"),
        ("limits:\n  max_speed_deg_s:10", "a colon and a space"),
        ("limits.max_speed_deg_s = 10", "space after the colon"),
        ("/**:\n  ros_parameters:\n    topics.joint: a", "two underscores"),
        ("a: &a\n  b: *a", "recursion"),
        ("#" * (MAX_BYTES + 1), "larger than the limit"),
    ],
    ids=range(14),
)
def test_a_slip_is_named(tmp_path, text, cause):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(InputError, match=f"^[^\n]*my.yaml: .*{cause}[^\n]*$"):
        read_config(tmp_path / "my.yaml")


def test_written_settings_read_back(tmp_path):
    for settings in (SETTINGS | {"limits.min_pan_deg": -1e-7}, {}):
        write_config(tmp_path / "my.yaml", settings)
        assert read_config(tmp_path / "my.yaml") == settings
