"""Run git in the ledger's folder, through GitPython."""

import shutil
from pathlib import Path

from agentctl.base.errors import AgentctlError


def run_git(folder: Path, *arguments: str, **environment: str) -> str:
    """git's output. If this process is interrupted, git has ended before the exception goes on."""
    if not shutil.which("git"):
        raise AgentctlError("git is not installed, and the ledger is kept in git", next_step="install git")
    from git import Git  # It cannot be imported where git is missing.

    # git distrusts another user's repository, but any user can trust root's.
    trust = ["-c", f"safe.directory={folder}"] if folder.stat().st_uid == 0 else []
    command = ["git", "--no-optional-locks", *trust, "-C", str(folder), *arguments]
    running = Git("/").execute(command, as_process=True, env=environment)
    process = running.proc
    assert process, "it lives for as long as `running` does"
    try:
        out, err = (data.decode(errors="replace").strip() for data in process.communicate())
    except BaseException:
        process.terminate()
        process.wait()
        raise
    if process.returncode:
        raise AgentctlError(f"git failed in {folder}; nothing has changed", cause=err or out)
    return str(out)


def ask_git(folder: Path, *arguments: str) -> str | None:
    """git's answer, or None if that is no, or if there is no git or no repository to ask."""
    try:
        return run_git(folder, *arguments)
    except (AgentctlError, FileNotFoundError):
        return None
