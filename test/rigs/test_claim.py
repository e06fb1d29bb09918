import resource
from contextlib import closing

import pytest

from tioc_ros.rigs import claim


def test_a_claim_holds_when_nothing_can_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(claim, "LOCK_FOLDER", tmp_path)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        first = claim.claim_topic(0, "/pan/command", "the first")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    with closing(first), pytest.raises(claim.InUseError, match="in use by another program"):
        claim.claim_topic(0, "/pan/command", "the second")
