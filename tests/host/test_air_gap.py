"""Hosts with no network and no checkout: a bundle, and the system packages."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.hosts import REALLY_ROOT, booted
from tests.support.ledgers import Desk
from tests.support.places import CACHE, CHECKOUT
from tests.support.weights import rampart_checkpoint

pytestmark = [
    pytest.mark.systemd,
    pytest.mark.runtime,
    pytest.mark.xdist_group("air-gap"),
    pytest.mark.skipif(not REALLY_ROOT, reason="a throw-away host needs real root"),
]

LEDGER = """\
version: 1
hosts: {gap: {}}
providers:
  p: {base_url: "http://127.0.0.1:9100", api: anthropic-messages, key_secret: P_KEY}
agents:
  ada: {runtime: pi, provider: p, model: m}
pii_filter: {local_js: true}
"""


@pytest.fixture(scope="module")
def carried(tmp_path_factory):
    """A folder with a bundle and its ledger."""
    folder = tmp_path_factory.mktemp("carried")
    desk = Desk(folder / "desk")
    desk.commit(LEDGER)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTCTL_CACHE", str(CACHE))
        desk.ok("bundle", folder / "bundle.zip", "--weights", rampart_checkpoint())
    yield folder
    shutil.rmtree(folder)


def apply_and_talk(host, carried):
    host.program = ["agentctl", "--host", "gap"]
    host.run("cp", "-r", carried / "desk/opt/agentctl", "/opt")
    host.agentctl("secret", "set", "P_KEY", stdin="p-moss-1182")
    host.agentctl("apply", "--bundle", carried / "bundle.zip")
    with host.provider(9100) as provider:
        reply = host.agentctl("agent", "send", "ada", "My name is Mira Tolland.").stdout
    assert "Mira Tolland" in reply
    assert b"Tolland" not in provider.received


def test_a_bundle_brings_all_that_a_bare_host_needs(carried):
    with booted(bare=True, share=[carried]) as host:
        host.run("python3", carried / "bundle.zip")
        apply_and_talk(host, carried)
        assert "no changes" in host.agentctl("apply").stdout


def test_installing_upgrading_and_removing_the_deb_keeps_what_users_stored(carried):
    env = os.environ | {"AGENTCTL_CACHE": str(CACHE), "DPKG_DEB_COMPRESSOR_TYPE": "none"}
    options = ["--only=deb", "--out", carried, "--rampart", rampart_checkpoint()]
    subprocess.run([sys.executable, CHECKOUT / "packaging/build.py", *options], env=env, check=True)
    with booted(bare=True, share=[carried]) as host:
        host.sh(f"dpkg --install {carried}/*.deb")
        apply_and_talk(host, carried)
        host.sh("rm -r /var/lib/agentctl/pii-filter-local-js")
        host.agentctl("apply")  # With the package's own weights.
        assert "Creative Commons" in host.sh("cat /usr/share/agentctl/rampart/NOTICE")
        completing = "COMP_WORDS='agentctl doc' COMP_CWORD=1; _agentctl_completion agentctl; echo $COMPREPLY"
        script = f". /usr/share/bash-completion/completions/agentctl; {completing}"
        assert host.run("bash", "-c", script).stdout == "doctor\n"

        folders = "/opt/agentctl /etc/agentctl /var/lib/agentctl/homes/ada/.cache/agentctl"
        stored = f"find {folders} -type f | sort | xargs cksum"
        before = host.sh(stored)
        host.sh(f"dpkg --install {carried}/*.deb")  # dpkg takes the same steps as for a new release.
        assert "Mira Tolland" in host.agentctl("pii-filter", "log").stdout
        host.sh("dpkg --purge agentctl; test ! -e /usr/lib/agentctl; test ! -L /usr/bin/agentctl")
        assert host.sh(stored) == before
        assert host.show("pi-agent@ada.service", "ActiveState") == "active"
