import json

import pytest

from agentctl.host.reporting.doctor import judge_memory, judge_quota
from tests.support.provider import StandIn
from tests.support.weights import rampart_checkpoint


def findings(desk):
    ran = desk.run("doctor", "--json")
    found = json.loads(ran.out)
    assert ran.code == any(finding["level"] == "fault" for finding in found)
    assert all(finding["fix"] for finding in found if finding["level"] != "ok")
    return {(finding["check"], finding["level"]): finding for finding in found}


@pytest.mark.parametrize(
    ("quota", "threads", "level"),
    [
        ("4s", 2, "ok"),
        ("4s", 4, "fault"),
        ("1.500000s", 1, "fault"),
        ("500ms", 1, "fault"),
        ("8s", 2, "warning"),
        ("infinity", 2, "warning"),
        ("1min 4s", 32, "ok"),
    ],
)
def test_the_quota_must_equal_the_threads(quota, threads, level):
    assert judge_quota(quota, {"PII_LOCAL_SESSIONS": "2", "PII_LOCAL_THREADS": str(threads)}).level == level


@pytest.mark.parametrize(
    ("used", "level"), [("1500000000", "ok"), ("2140000000", "fault"), ("[not set]", "warning")]
)
def test_memory_near_the_cap_is_a_fault(used, level):
    assert judge_memory(used, str(2 << 30)).level == level


def test_each_fault_is_found(desk):
    desk.add("pii_filter: {base_url: 'http://127.0.0.1:9102'}\n")
    desk.ok("apply")
    desk.ok("secret", "unset", "Q_KEY")
    with StandIn(9100) as provider:
        found = findings(desk)
    assert "provider p" in found["network", "ok"]["detail"]
    assert "provider q" in found["network", "fault"]["detail"]
    assert "secret set Q_KEY" in found["keys", "fault"]["fix"]
    assert {("round trip", "fault"), ("agent", "fault"), ("ledger", "fault")} <= found.keys()
    assert b"p-moss-1182" not in provider.received


def test_a_dead_proxy_is_found_and_its_password_not_shown(desk):
    desk.ok("secret", "set", "PROXY_PASSWORD", "--value", "fern-4410")
    desk.edit("http://127.0.0.1:9100", "https://provider.example")
    desk.add("host_proxy: {url: 'http://me@127.0.0.1:3128', password_secret: PROXY_PASSWORD}\n")
    desk.ok("apply")
    found = findings(desk)
    assert {("proxy", "fault"), ("filter", "warning")} <= found.keys()
    assert "fern-4410" not in str(found)


def test_the_round_trip_runs_the_real_model(desk):
    desk.add("pii_filter: {local_js: true}\n")
    desk.ok("apply", "--weights", rampart_checkpoint())
    assert {("round trip", "ok"), ("weights", "ok")} <= findings(desk).keys()
