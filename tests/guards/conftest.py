import pytest

from agentctl.detect.scanner import Scanner
from agentctl.guards.verdicts import CallContext
from agentctl.ledger.schema.guards import Guards
from agentctl.ledger.schema.pii_filter import PiiFilter
from agentctl.redact.session import Session

HIDDEN = {
    "Mira Tolland": "private_person",
    "Tolland": "private_person",
    "Ann O'Neil": "private_person",
    "mira@tolland-post.ch": "private_email",
    "84.12.77.5": "ip_address",
    "plum-Otter-71": "secret",
    "k7&fern;Q2": "secret",
}


@pytest.fixture(scope="session")
def scanner():
    return Scanner(PiiFilter())


@pytest.fixture(scope="session")
def context(scanner, tmp_path_factory):
    """Makes a context whose session hides the values above."""
    session = Session(tmp_path_factory.mktemp("records"), "cases")
    for value, label in HIDDEN.items():
        session.map.identify(value, label)
        session.known.add(value, label)
    empty = tmp_path_factory.mktemp("empty")

    def context(files=(), folder=None, **guards):
        folder = folder or (tmp_path_factory.mktemp("work") if files else empty)
        for name, content in dict(files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content)
        return CallContext(Guards(**guards), scanner, session, folder)

    return context
