"""The connection, against a real sshd on a throw-away host."""

import re
import subprocess

import pytest

from agentctl.base.errors import AgentctlError
from agentctl.fleet import ssh
from tests.support.hosts import booted, ssh_config

pytestmark = pytest.mark.systemd


@pytest.fixture(scope="module")
def host():
    with booted(bare=True) as host:
        yield host


@pytest.fixture
def config(netns, host, tmp_path, monkeypatch):
    """The host's own block of SSH settings, which is the only way out of the namespace."""
    file = ssh_config(tmp_path / "config")
    file.write_text(re.search(rf"^Host {host.name} .*\n(?: .*\n)+", file.read_text(), re.MULTILINE).group())
    monkeypatch.setenv("AGENTCTL_SSH_CONFIG", str(file))
    return file


def test_words_input_output_and_exit_code_pass_unchanged(host, config):
    out, err, data = bytearray(), bytearray(), bytes(range(256)) * 20_000
    with ssh.connect(host.name) as connection:
        words = ["sh", "-c", 'cat; printf %s "$0" >&2; exit 7', "a 'b' $c;\n"]
        assert connection.stream(words, [data], out.extend, err.extend) == 7
    assert (out == data, err) == (True, b"a 'b' $c;\n")


@pytest.mark.parametrize(("known", "said"), [(False, "No host key"), (True, "not the one in known_hosts")])
def test_an_unknown_or_changed_key_is_refused_whatever_the_config_says(host, config, tmp_path, known, said):
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / "other"], check=True)
    (tmp_path / "known").write_text(f"{host.name} {(tmp_path / 'other.pub').read_text()}" * known)
    config.write_text(
        f"Host *\nStrictHostKeyChecking no\nUserKnownHostsFile {tmp_path}/known\n{config.read_text()}"
    )
    with pytest.raises(AgentctlError, match=said), ssh.connect(host.name):
        pass


def test_a_jump_host_is_used_and_its_key_is_checked(host, config, tmp_path, monkeypatch):
    key, identity = (
        host.sh("cat /etc/ssh/ssh_host_ed25519_key.pub"),
        re.search("IdentityFile.*", config.read_text()),
    )
    (tmp_path / "known").write_text(f"127.0.0.1 {key}\n")
    inner = f"Host Inner\nHostName 127.0.0.1\nUser root\nProxyJump {host.name}\n{identity.group()}\n"
    config.write_text(f"{inner}UserKnownHostsFile {tmp_path}/known\n{config.read_text()}")
    with ssh.connect("Inner") as connection:
        assert connection.run("ask", ["printenv", "SSH_CLIENT"]).startswith("127.0.0.1 ")
    (tmp_path / "lax").write_text(
        f"Host {host.name}\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n{config.read_text()}"
    )
    monkeypatch.setenv("AGENTCTL_SSH_CONFIG", str(tmp_path / "lax"))
    with pytest.raises(AgentctlError, match=f"No host key for {host.name}"), ssh.connect("Inner"):
        pass


def test_a_user_without_sudo_is_told_what_is_needed(host, config):
    host.sh(
        "useradd -m -p '*' guest; install -D -o guest /root/.ssh/authorized_keys ~guest/.ssh/authorized_keys"
    )
    with (
        pytest.raises(AgentctlError, match="sudo and no password"),
        ssh.connect(f"guest@{host.name}") as connection,
    ):
        connection.run("ask", ["true"])


def test_a_setting_that_only_openssh_knows_is_honoured(host, config):
    known = re.search("UserKnownHostsFile (.*)", config.read_text())[1]
    alias = config.with_name("known")
    alias.write_text(f"elsewhere {host.sh('cat /etc/ssh/ssh_host_ed25519_key.pub')}\n")
    config.write_text("HostKeyAlias elsewhere\n" + config.read_text().replace(known, str(alias)))
    with ssh.connect(host.name) as connection:
        assert connection.run("ask", ["cat"], "one\ntwo\n") == "two"


def test_a_host_that_goes_silent_is_given_up(host, config):
    config.write_text(f"ServerAliveInterval 1\nServerAliveCountMax 3\n{config.read_text()}")
    with ssh.connect(host.name) as connection:
        try:
            with pytest.raises(AgentctlError, match="connection was lost"):
                words = ["sh", "-c", "echo; sleep 600"]
                connection.stream(words, [], lambda _: host.sh("ip link set eth0 down"), len)
        finally:
            host.sh("ip link set eth0 up")
