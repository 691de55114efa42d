import pytest

from agentctl.base.network import is_loopback, proxy_for

PROXY = "http://proxy.test:3128"


@pytest.mark.parametrize(
    "host", ["localhost", "a.localhost", "127.9.0.1", "[::1]", "0.0.0.0", "::ffff:127.0.0.1"]
)
def test_loopback(host):
    assert is_loopback(host)


@pytest.mark.parametrize(
    "host", ["nas.local", "192.168.1.50", "localhost.evil.test", "127.0.0.1.evil.test", ""]
)
def test_other_machines(host):
    assert not is_loopback(host)


@pytest.mark.parametrize(
    ("url", "no_proxy", "expected"),
    [
        ("https://detector.test/v2", "", PROXY),
        ("http://127.0.0.1:8737", "", None),
        ("http://a.detector.test", "x.test, .Detector.test", None),
        ("http://notdetector.test", "detector.test", PROXY),
        ("http://detector.test:81", "detector.test:81", None),
        ("http://detector.test:82", "detector.test:81", PROXY),
        ("http://10.1.2.3", "10.0.0.0/8", None),
        ("http://detector.test", "*", None),
    ],
)
def test_no_proxy(url, no_proxy, expected):
    assert proxy_for(url, {"HTTP_PROXY": PROXY, "NO_PROXY": no_proxy}) == expected
