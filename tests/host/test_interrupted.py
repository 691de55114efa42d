"""`apply` is killed before each of its writes in turn."""

import itertools
import os
import shutil
import signal
import sys

import pytest

from agentctl.base.paths import Paths
from agentctl.host.record import read_record

WRITES = {"os.rename", "os.remove", "os.rmdir", "os.chmod", "os.symlink"}


def apply_until_write(desk, number):
    if (child := os.fork()) == 0:
        count = itertools.count(1)
        sys.addaudithook(
            lambda event, _: event in WRITES and next(count) == number and os.kill(os.getpid(), 9)
        )
        try:
            os._exit(desk.run("apply").code)
        finally:
            os._exit(70)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)


def state_of(desk):
    return {name: state for name, state in desk.snapshot().items() if "applied.json" not in name}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_each_file_is_old_or_new_and_one_more_run_converges(desk, tmp_path):
    desk.ok("secret", "set", "P_KEY", "--value", "rotated-1")
    desk.edit("bob: {provider: q}", "cy: {runtime: claude}")
    shutil.copytree(desk.root, tmp_path / "before", symlinks=True)
    old, commit = state_of(desk), desk.git("rev-parse", "HEAD")
    desk.ok("apply")
    new = state_of(desk)
    for number in itertools.count(1):
        shutil.rmtree(desk.root)
        shutil.copytree(tmp_path / "before", desk.root, symlinks=True)
        apply_until_write(desk, number)
        if (record := read_record(Paths(desk.root))).finished and record.commit == commit:
            break
        for name, (mode, content) in state_of(desk).items():
            if name.endswith(".new"):
                assert b"rotated-1" not in (content or b"") or mode & 0o077 == 0
            elif content and "wants" not in name:
                assert (mode, content) in (old.get(name), new.get(name)), name
        assert desk.units_touched()["pi-agent@ada.service"] == "restart", "the restart was forgotten"
        assert state_of(desk) == new
        assert read_record(Paths(desk.root)).finished
        assert not list(desk.root.rglob("*.new"))
    assert number > 30
    assert desk.units_touched() == {}
