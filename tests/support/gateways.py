"""A gateway inside the test's own process, with a detector whose findings and faults the test chooses."""

import asyncio
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass

from agentctl.audit.reader import AuditReader, Query
from agentctl.audit.recorder import FolderRecorder
from agentctl.audit.store import Store
from agentctl.detect.spans import Span
from agentctl.gateway.hooks import GatewayHooks
from agentctl.gateway.meter import Meter
from agentctl.gateway.redactor import Redactor
from agentctl.gateway.server import Gateway
from agentctl.gateway.upstream import Upstream, Upstreams
from agentctl.ledger.schema.providers import Provider
from agentctl.redact import sidelog
from agentctl.redact.sessions import Sessions
from tests.support.scratch import KEY

P1, P2, E1, S1 = "[PII_PRIVATE_PERSON_1]", "[PII_PRIVATE_PERSON_2]", "[PII_PRIVATE_EMAIL_1]", "[PII_SECRET_1]"
MIRA, OREN, EMAIL = "Mira Tolland", "Oren Vask", "mira@tolland-post.ch"


class Listed:
    """Finds what its patterns match."""

    def __init__(self):
        self.fingerprint = "listed"
        self.patterns = {MIRA: "private_person", OREN: "private_person", EMAIL: "private_email"}
        self.faults = {}  # a text that holds the key raises the exception, or waits for the event
        self.asked = []

    async def detect(self, text):
        self.asked.append(text)
        for fault in [fault for word, fault in self.faults.items() if word in text]:
            if not isinstance(fault, asyncio.Event):
                raise fault
            await fault.wait()
        found = [(m, label) for pattern, label in self.patterns.items() for m in re.finditer(pattern, text)]
        return sorted(
            Span(*m.span(), label, "credential" if label == "secret" else "model") for m, label in found
        )

    async def aclose(self):
        pass


@dataclass
class Running:
    gateway: Gateway
    url: str
    token: str

    def audit(self):
        return list(AuditReader([Store(self.gateway.sessions.folder / "audit")]).read(Query()))

    def log(self, session="run"):
        return sidelog.read(self.gateway.sessions.folder, session, orphans=True)


@asynccontextmanager
async def running(
    folder,
    base_url,
    api,
    detector,
    *,
    attachments="withhold",
    hooks=None,
    min_tier=None,
    limits=None,
    images=None,
    **settings,
):
    sessions, hooks = Sessions(folder, [KEY]), hooks or GatewayHooks()
    upstream = Upstream("p", Provider(base_url=base_url, api=api, **settings), KEY, {})
    redactor = detector and Redactor(detector, sessions.verdicts, attachments, hooks, images)
    meter = Meter(FolderRecorder(folder / "audit", "ada"), limits)
    gateway = Gateway(Upstreams([upstream]), sessions, redactor, hooks, meter, min_tier)
    await gateway.start()
    try:
        yield Running(gateway, gateway.base_url("p"), gateway.grant("run", pinned=False).token)
    finally:
        await gateway.aclose()
        sessions.close()
