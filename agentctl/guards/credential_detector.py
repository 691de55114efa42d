"""The detector of a run that has guards and no filter mode: it hides credentials, and needs no model."""

import asyncio
import hashlib

from agentctl.detect.revision import revision
from agentctl.detect.scanner import Scanner
from agentctl.detect.spans import Span
from agentctl.ledger.schema.pii_filter import PiiFilter


class CredentialDetector:
    """Finds credentials by rule, and nothing else."""

    def __init__(self, settings: PiiFilter) -> None:
        self._scanner = Scanner(settings)
        self.fingerprint = hashlib.sha256(repr(("credentials", settings, revision())).encode()).hexdigest()

    async def detect(self, text: str) -> list[Span]:
        return await asyncio.to_thread(self._scanner.credentials, text)

    async def aclose(self) -> None:
        """It holds nothing open."""
