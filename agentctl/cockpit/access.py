"""Who is signed in, and which agents they may see.

Each link and each cookie is one file, named by the SHA-256 of its token, so the folder holds nothing
with which to sign in.
"""

import hashlib
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from agentctl.base.errors import AgentctlError
from agentctl.base.files import write_atomic
from agentctl.base.paths import Paths
from agentctl.cockpit.protocol import Refused
from agentctl.host.layout import applied_agents
from agentctl.ledger.schema.cockpit import Cockpit

LINK_SECONDS = 3600
COOKIE_SECONDS = 7 * 24 * 3600


class SignInGrant(msgspec.Struct):
    operator: str | None
    """None stands for whoever administers the host, and sees every agent."""
    expires: float
    uid: int | None = None
    """The only Unix user who can use this cookie. A link has none."""
    opened_by: int | None = None
    """The Unix user who opened this link first, and alone can again: `ps` shows a browser's address."""


@dataclass(frozen=True)
class Viewer:
    operator: str | None
    agents: tuple[str, ...]
    """Those on this host that they may see."""


def applied_settings(paths: Paths) -> Cockpit:
    try:
        return Cockpit.model_validate_json(paths.cockpit_settings.read_bytes())
    except FileNotFoundError:
        return Cockpit()


@dataclass(frozen=True)
class SignIns:
    paths: Paths

    def link(self, operator: str | None, port: int) -> str:
        """A new sign-in address."""
        if operator is not None and operator not in applied_settings(self.paths).operators:
            raise AgentctlError(
                f"no operator {operator!r} is applied on this host",
                next_step="add them under `cockpit.operators` in the ledger, then run `agentctl apply`",
            )
        return (
            f"http://127.0.0.1:{port}/?token={self._issue(SignInGrant(operator, time.time() + LINK_SECONDS))}"
        )

    def sign_in(self, link_token: str, uid: int) -> str:
        """The token of a new cookie."""
        operator, file = self.viewer(link_token, None).operator, self._file(link_token)
        link = _read(file)
        if not link or link.opened_by not in (None, uid):
            raise Refused(401, "another local user has opened this address")
        write_atomic(file, msgspec.json.encode(msgspec.structs.replace(link, opened_by=uid)))
        return self._issue(SignInGrant(operator, time.time() + COOKIE_SECONDS, uid))

    def viewer(self, token: str, uid: int | None) -> Viewer:
        grant, operators = _read(self._file(token)), applied_settings(self.paths).operators
        valid = grant and grant.uid == uid and grant.expires > time.time()
        if not (grant and valid and grant.operator in (None, *operators)):
            raise Refused(401, "not signed in; get an address with `agentctl cockpit link`")
        agents = tuple(applied_agents(self.paths))
        if grant.operator is None:
            return Viewer(None, agents)
        return Viewer(grant.operator, tuple(a for a in agents if a in operators[grant.operator].agents))

    def sign_out(self, token: str) -> None:
        self._file(token).unlink(missing_ok=True)

    def revoke(self, operator: str | None) -> int:
        """End the links and cookies of one operator, or with None of everyone, and count them."""
        files = [file for file, grant in self._grants() if operator in (None, grant.operator)]
        for file in files:
            file.unlink(missing_ok=True)
        return len(files)

    def _issue(self, grant: SignInGrant) -> str:
        self.paths.cockpit_sign_ins.mkdir(mode=0o700, exist_ok=True)
        for file, old in self._grants():
            if old.expires < time.time():
                file.unlink(missing_ok=True)
        token = secrets.token_urlsafe(32)
        write_atomic(self._file(token), msgspec.json.encode(grant))
        return token

    def _grants(self) -> Iterator[tuple[Path, SignInGrant]]:
        folder = self.paths.cockpit_sign_ins
        # Unlike a glob, this fails for a user who may not look, so `revoke` cannot seem to succeed.
        files = folder.iterdir() if folder.exists() else ()
        return ((file, grant) for file in files if (grant := _read(file)))

    def _file(self, token: str) -> Path:
        return self.paths.cockpit_sign_ins / f"{hashlib.sha256(token.encode()).hexdigest()}.json"


def _read(file: Path) -> SignInGrant | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=SignInGrant)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
