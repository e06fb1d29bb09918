"""The table of faults, and how a fault reaches the console."""

import errno
import logging
import os
import re
import subprocess
from string import Formatter

import pytest

from tioc_ros.console.jobs import Jobs
from tioc_ros.console.server import Refusal, explained
from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault, fault_of
from tioc_ros.node_processes import FAULT_FILE_VARIABLE, node_command, private_domain, read_fault
from tioc_ros.settings.resolved import all_settings

# A flag, a launch argument, a command, a path, a dotted name such as a file's, or a name with an underscore.
TERMINAL_TALK = re.compile(r"--\w|:=|\btioc\b|(?<!°)/\w|[a-z]\.[a-z*]|[A-Za-z]_[A-Za-z]")
# These details are free text, and may hold any of those.
FREE_TEXT = {"cause", "path", "folder", "topic", "notes", "what"}


def placeholders(words):
    return {name for _, name, _, _ in Formatter().parse(words) if name}


def test_every_settings_name_counts_as_terminal_talk():
    assert all(map(TERMINAL_TALK.search, all_settings()))


@pytest.mark.parametrize("name", Code.__members__)
def test_a_volunteers_words_name_no_flag_path_or_setting(name):
    code = Code[name]
    assert code.name == name, "two rows are the same"
    assert placeholders(code.for_volunteer) <= placeholders(code.for_terminal) - FREE_TEXT
    fault = code.fault(**dict.fromkeys(placeholders(code.for_terminal), "1"))
    assert not TERMINAL_TALK.search(fault.for_volunteer())
    assert Fault.from_values({"frames": "3", **fault.as_values()}) == fault


def test_an_error_keeps_its_code_when_it_is_wrapped():
    for cause, code in (
        (Code.LANDMARKS_MIRRORED.error(), Code.LANDMARKS_MIRRORED),
        (OSError(errno.ENOSPC, "No space left on device"), Code.FILE_UNWRITABLE),
        (ValueError(), Code.NO_CODE),
    ):
        error = InputError("points.csv: no good")
        error.__cause__ = cause
        assert fault_of(error).code is code


def test_what_has_no_code_goes_to_the_log_and_not_to_the_page(caplog):
    assert explained(InputError("set keep.folder")) == Code.NO_CODE.for_volunteer and "keep.folder" in caplog.text
    assert explained(Refusal("Train first.")) == "Train first."
    jobs, warnings = Jobs(), ("give --offset", Code.NOBODY_SEEN.fault(), Code.NOBODY_SEEN.fault())
    jobs.start("work", lambda: [logging.getLogger("tioc_ros.work").warning(one) for one in warnings])
    jobs.close()
    assert jobs.outcome["notes"] == [Code.NOBODY_SEEN.for_volunteer]


def test_a_node_that_refuses_to_start_leaves_its_fault(tmp_path):
    pytest.importorskip("rclpy")
    file = tmp_path / "fault.json"
    assert read_fault(file).code is Code.NODE_ENDED
    with private_domain() as domain:
        command = node_command("controller", {"model": tmp_path / "missing.npz"})
        done = subprocess.run(command, env=os.environ | domain | {FAULT_FILE_VARIABLE: str(file)}, timeout=60)
    assert done.returncode == 1 and read_fault(file).code is Code.MODEL_UNREADABLE
