import time

import pytest

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.cockpit.access import COOKIE_SECONDS, LINK_SECONDS, SignIns
from agentctl.cockpit.protocol import Refused


@pytest.fixture
def access(tmp_path):
    paths = Paths(tmp_path)
    for folder in (paths.state, paths.etc):
        folder.mkdir(parents=True)
    paths.cockpit_settings.write_text('{"operators": {"support": {"agents": []}}}')
    return SignIns(paths)


def link_token(access, operator=None):
    return access.link(operator, 1).partition("=")[2]


def test_links_and_cookies_expire_and_are_swept(access, monkeypatch):
    link, now = link_token(access), time.time()
    cookie = access.sign_in(link, 1000)
    monkeypatch.setattr(time, "time", lambda: now + LINK_SECONDS + 60)
    assert access.viewer(cookie, 1000).operator is None
    with pytest.raises(Refused, match="address has expired"):
        access.sign_in(link, 1000)
    monkeypatch.setattr(time, "time", lambda: now + COOKIE_SECONDS + 60)
    with pytest.raises(Refused, match="sign-in has expired"):
        access.viewer(cookie, 1000)
    link_token(access)
    assert access.revoke(None) == 1
    monkeypatch.setattr(time, "time", lambda: now + 10 * COOKIE_SECONDS)
    link_token(access)
    assert len(list(access.paths.cockpit_sign_ins.iterdir())) == 1


def test_a_refusal_says_why_and_offers_an_operator_no_more_than_they_had(access):
    link = link_token(access, "support")
    with pytest.raises(Refused, match="address is wrong"):
        access.sign_in(link[:-1], 1000)
    access.revoke("support")
    with pytest.raises(Refused, match=r"was revoked.*link --operator support"):
        access.sign_in(link, 1000)


def test_revoking_an_unknown_operator_is_an_error(access):
    assert access.revoke("support") == 0
    with pytest.raises(AgentctlError, match="no operator 'suport'"):
        access.revoke("suport")


def test_an_operator_who_is_taken_out_of_the_ledger_is_signed_out(access):
    cookie = access.sign_in(link_token(access, "support"), 1000)
    assert access.viewer(cookie, 1000).operator == "support"
    access.paths.cockpit_settings.unlink()
    with pytest.raises(Refused):
        access.viewer(cookie, 1000)


def test_no_token_is_stored(access):
    link = link_token(access)
    cookie = access.sign_in(link, 1000)
    stored = "".join(file.name + file.read_text() for file in access.paths.cockpit_sign_ins.iterdir())
    assert stored and link not in stored and cookie not in stored


def test_a_link_serves_only_the_local_user_who_opened_it_first(access):
    link = link_token(access)
    access.sign_in(link, 1000)
    with pytest.raises(Refused, match="Another local user"):
        access.sign_in(link, 1001)
    assert access.viewer(access.sign_in(link, 1000), 1000).operator is None
