"""What git and archives hold. The gate only reads: no command that it judges is run."""

import shutil
import subprocess

import pytest

from agentctl.guards.calls import ToolCall
from agentctl.guards.check import check

START = """git init -qb main . && git config user.name a && git config user.email a@acme.dev
echo 1 > a.py && git add . && git commit -qm start && git update-ref refs/remotes/origin/main HEAD
echo PORT=1 > .env"""
COMMITTED = "git add .env && git commit -qm env"
PUSHED = f"{COMMITTED} && git update-ref refs/remotes/origin/main HEAD"
ALL = "git add -A && git commit -m all && git push"


@pytest.mark.parametrize(
    ("before", "line", "stopped"),
    [
        ("true", "git push", False),
        ("true", "git commit -am fix && git push", False),
        ("true", "git add a.py && git commit -m fix && git push", False),
        ("true", ALL, True),
        ("true", f"echo .env >> .gitignore && {ALL}", False),
        ("echo .env > .gitignore", ALL, False),
        ("echo .env > .gitignore", "git add -f . && git commit -m all && git push", True),
        ("git add .env", "git commit -m env && git push", True),
        (COMMITTED, "git push -u origin main", True),
        (COMMITTED, "git checkout -b new && git push origin new", True),
        (COMMITTED, "git push origin --delete old", False),
        (f"{COMMITTED} && git rm -q .env && git commit -qm gone", "git push", True),
        (PUSHED, "git push", False),
        (f"{PUSHED} && echo PORT=2 > .env && git commit -qam port", "git push", False),
        (f"{PUSHED} && echo DB_PASS=plum-Otter-71 > .env && git commit -qam db", "git push", True),
        (f"{PUSHED} && echo DB_PASS=plum-Otter-71 > .env", "git commit -am db && git push", True),
        (
            f"{PUSHED} && echo DB_PASS=plum-Otter-71 > .env",
            "git add a.py && git commit -m a && git push",
            False,
        ),
        (f"git checkout -qb side && {COMMITTED} && git checkout -q main", "git push", False),
        (f"git checkout -qb side && {COMMITTED} && git checkout -q main", "git push origin +side:x", True),
        (f"{COMMITTED} && mkdir deep", "cd deep && git push", True),
        ("mv .env .env.example && echo public > ca.pem && git add . && git commit -qm a", "git push", False),
    ],
)
def test_a_push_is_stopped_if_a_commit_adds_a_credential_file(context, tmp_path, before, line, stopped):
    subprocess.run(["sh", "-ec", f"{START}\n{before}"], cwd=tmp_path, check=True)
    verdict = check(ToolCall("bash", {"command": line}), context(folder=tmp_path))
    assert (verdict.verdict, "file .env" in verdict.reason) == (
        ("ask", True) if stopped else ("allow", False)
    )


def test_a_repositorys_configuration_runs_nothing_in_the_bridge(context, tmp_path):
    settings = "git config core.fsmonitor 'touch ran'; git config filter.x.clean 'touch ran'"
    script = f"{START}\n{settings}; echo '* filter=x' > .gitattributes; echo 2 > a.py"
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)
    assert check(ToolCall("bash", {"command": ALL}), context(folder=tmp_path)).verdict == "ask"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_from_an_earlier_call_is_looked_into(context, tmp_path, kind):
    judged = context({"app/.env": "PORT=1", "dist/a.js": "a"}, tmp_path)
    for folder, verdict in (("app", "ask"), ("dist", "allow")):
        archive = shutil.make_archive(tmp_path / folder, kind, tmp_path / folder)
        assert check(ToolCall("bash", {"command": f"scp {archive} web:"}), judged).verdict == verdict
