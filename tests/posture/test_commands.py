"""`provider list` and `verify`. They live here for this folder's stand-in enclaves."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from agentctl.base.errors import AgentctlError, UsageError
from agentctl.base.paths import Paths
from agentctl.cli.main import app
from agentctl.host.secrets import SecretStore
from agentctl.posture import channel
from tests.support.enclaves import NEAR_REPORT, PREDICATE, Near, Tinfoil
from tests.support.places import AGENTCTL

LEDGER = f"""\
version: 1
hosts: {{box: {{}}}}
host_proxy: {{url: "PROXY"}}
providers:
  enclave: {{base_url: "https://inference.tinfoil.sh/v1", api: openai-completions, exempt: true}}
  tinfoil: {{base_url: "https://relay.example/v1"}}
  openrouter: {{enforce_zdr: true}}
agents:
  one: {{runtime: pi, provider: nearai, model: {Near.MODEL}}}
  two: {{runtime: pi, provider: nearai, model: {Near.MODEL}}}
  three: {{runtime: pi, provider: openrouter, model: a/b}}
"""


@pytest.fixture
def paths(internet, tmp_path):
    paths = Paths(tmp_path / "root")
    paths.ledger.mkdir(parents=True)
    paths.ledger_file.write_text(LEDGER.replace("PROXY", internet.env["HTTPS_PROXY"]))
    return paths


@pytest.fixture
def provider(paths):
    async def run(*words):
        command = ["--root", str(paths.root), "--host", "box", "provider", *words]
        return await asyncio.to_thread(CliRunner().invoke, app, command)

    return run


async def test_the_list_ranks_by_url_and_claims_no_proof(internet, provider):
    rows = json.loads((await provider("list", "--json")).stdout)
    assert [row["name"] for row in rows[:4]] == ["enclave", "nearai", "ollama", "openrouter"]
    assert (rows[-1]["name"], rows[-1]["capability"]) == ("tinfoil", "standard")
    assert rows[1]["agents"] == 2
    text = (await provider("list")).stdout
    assert "◆ Verifiable TEE" in text and "Verified" not in text
    assert not internet.requests


async def test_the_built_in_providers_need_no_ledger(paths, provider):
    paths.ledger_file.unlink()
    assert "privateer" in (await provider("list")).stdout
    assert "ZDR (by policy)" in (await provider("verify", "venice")).stdout
    assert isinstance((await provider("verify")).exception, UsageError)


async def test_verify_proves_and_prints_the_report(tinfoil, provider, monkeypatch):
    monkeypatch.setattr(channel, "Trust", lambda: tinfoil.trust)
    result = await provider("verify", "enclave")
    assert result.exit_code == 0
    assert "enclave: 🛡 Verified TEE" in result.stdout and "gets real values" in result.stdout
    assert json.loads((await provider("verify", "enclave", "--raw")).stdout)["format"].startswith(PREDICATE)


async def test_verify_checks_each_model_in_use_once(internet, near, paths, provider, monkeypatch):
    monkeypatch.setattr(channel, "Trust", lambda: near.trust)
    SecretStore(paths).set("NEARAI_API_KEY", "made-up")
    result = await provider("verify", "--json")
    found = [(row["provider"], row["tier"], row["exempt"]) for row in json.loads(result.stdout)]
    assert found == [("nearai", "tee-verified", False), ("openrouter", "zdr-enforced", False)]
    assert [request.headers["Authorization"] for request in internet.seen(NEAR_REPORT)] == ["Bearer made-up"]
    assert "made-up" not in result.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [(["nobody"], "no provider 'nobody'"), (["venice", "--raw"], "has no attestation report")],
)
async def test_verify_names_what_it_cannot_do(provider, words, message):
    error = (await provider("verify", *words)).exception
    assert isinstance(error, AgentctlError) and message in error.message


async def test_a_proxys_password_is_required(paths, provider):
    text = paths.ledger_file.read_text().replace('{url: "http://', '{password_secret: PASS, url: "http://me@')
    paths.ledger_file.write_text(text)
    assert "the proxy's password" in (await provider("verify", "venice")).exception.message
    SecretStore(paths).set("PASS", "made-up")
    assert (await provider("verify", "venice")).exit_code == 0


async def test_the_real_command_trusts_only_the_pinned_roots(internet, paths):
    Tinfoil(internet)
    command = [AGENTCTL, "--root", paths.root, "--host", "box", "provider", "verify", "enclave"]
    pipes = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.PIPE)
    child = await asyncio.create_subprocess_exec(
        *command, env={"SSL_CERT_FILE": internet.authority_file}, **pipes
    )
    out, err = (stream.decode() for stream in await child.communicate())
    assert child.returncode == 1
    assert "⚠ TEE (unconfirmed)" in out and "exempt: no" in out
    assert (
        err == "error: enclave is tee-unverified: the certificate chain does not end in a pinned AMD root\n"
    )
