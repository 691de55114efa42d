"""A scratch ledger, and the `agentctl` command run on it in this process."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from agentctl.cli.main import main


class Ran(NamedTuple):
    code: int
    out: str
    err: str


class Desk:
    """An operator at the machine `host`, with everything under `root`."""

    def __init__(self, root, host="desk"):
        self.root, self.host = root, host
        self.folder = root / "opt/agentctl"
        self.file = self.folder / "agents.yaml"

    def run(self, *words):
        out, err = (io.TextIOWrapper(io.BytesIO(), write_through=True) for _ in range(2))
        argv = ["agentctl", "--root", str(self.root), "--host", self.host, *map(str, words)]
        with patch.object(sys, "argv", argv), redirect_stdout(out), redirect_stderr(err):
            try:
                main()
            except SystemExit as stop:
                code = stop.code
        return Ran(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def ok(self, *words):
        ran = self.run(*words)
        assert ran.code == 0, ran.out + ran.err
        return ran.out

    def git(self, *words):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-C", self.folder, *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, text=None, **files):
        """Commit `text` as agents.yaml, and any other files, as a person with an editor would."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, content in ({"agents.yaml": text} if text else {}).items() | files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content.encode())
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("add", ".")
        self.git("commit", "--quiet", "--message", "Edit by hand")
        return self.git("rev-parse", "HEAD")

    @property
    def text(self):
        return self.file.read_bytes().decode()
