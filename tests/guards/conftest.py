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
    "plum-Otter-71": "secret",
    "k7&fern;Q2": "secret",
}


@pytest.fixture(scope="session")
def scanner():
    return Scanner(PiiFilter())


@pytest.fixture(scope="session")
def scene(scanner, tmp_path_factory):
    """Makes a scene whose session hides the values above."""
    session = Session(tmp_path_factory.mktemp("records"), "cases")
    for value, label in HIDDEN.items():
        session.map.identify(value, label)
        session.known.add(value, label)
    return lambda files=(), **guards: CallContext(Guards(**guards), scanner, session, dict(files).get)
