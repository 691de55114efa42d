import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentctl.base.errors import AgentctlError
from agentctl.ledger.reading.faults import LedgerError
from agentctl.ledger.reading.load import load, parse

FLEET = """\
version: 1
hosts:
  web1:
defaults:
  runtime: pi
  provider: anthropic
  model: m
  env: {TZ: UTC, LEVEL: low}
  secrets: [GH_TOKEN]
  limits: {cpu: 200%, memory: 4G}
  folder: agents/all
agents:
  ada:
  bob:
    model: 4.10
    env: {LEVEL: 007, FLAG: no}
    secrets: [NPM_TOKEN]
    limits: {memory: 8G}
    folder: agents/bob
"""


def faults(text):
    with pytest.raises(LedgerError) as raised:
        parse(text)
    return raised.value.faults


def test_an_agents_values_replace_the_defaults_and_its_lists_add_to_them():
    ada, bob = parse(FLEET).agents_on("web1")
    assert (ada.model, ada.host, ada.limits.memory) == ("m", "web1", "4G")
    assert (bob.model, bob.limits.cpu, bob.limits.memory) == ("4.10", "200%", "8G")
    assert bob.env == {"TZ": "UTC", "LEVEL": "007", "FLAG": "no"}
    assert (bob.secrets, bob.folders) == (("GH_TOKEN", "NPM_TOKEN"), ("agents/all", "agents/bob"))


@pytest.mark.parametrize(
    "text",
    [
        FLEET.replace("\n", "\r\n"),
        "\ufeff" + FLEET,
        FLEET.replace("\n", "  \n\n"),
        FLEET.replace("  ", "     "),
        FLEET.rstrip(),
        f"---\n{FLEET}...\n",
        f"{FLEET}---\n",
        FLEET + "pii_filter:\nproviders:\n",
    ],
)
def test_ordinary_spellings_give_the_same_ledger(text):
    assert parse(text) == parse(FLEET)


def test_anchors_and_merge_keys_are_read():
    ledger = parse(FLEET.replace("bob:", "bob: &bob") + "  cy: {<<: *bob, model: n}\n  di: *bob\n")
    assert (ledger.agent("cy").model, ledger.agent("cy").limits.memory) == ("n", "8G")
    assert ledger.agents["di"] == ledger.agents["bob"]


def test_an_entry_for_a_built_in_provider_changes_only_its_keys():
    provider = parse(FLEET + "providers: {openrouter: {enforce_zdr: true}}").all_providers["openrouter"]
    assert (provider.base_url, provider.enforce_zdr) == ("https://openrouter.ai/api/v1", True)


def test_a_hosts_proxy_replaces_the_fleets_and_its_exemptions_add_to_them():
    ledger = parse("""
version: 1
host_proxy: {url: "http://fleet.example:3128", no_proxy: [a.example]}
hosts:
  plain:
  own: {host_proxy: {url: "socks5://me@own.example:1080", password_secret: PW, no_proxy: [b.example]}}
""")
    assert ledger.proxy_of("plain").environment({})["https_proxy"] == "http://fleet.example:3128"
    own = ledger.proxy_of("own").environment({"PW": "a@b/c"})
    assert own["HTTP_PROXY"] == "socks5://me:a%40b%2Fc@own.example:1080"
    assert own["NO_PROXY"] == "localhost,127.0.0.1,::1,a.example,b.example"


def test_every_fault_is_reported_at_once_with_its_line_cause_and_fix():
    found = faults("""\
version: 2
hosts:
  web1: {shh: root@web1}
agents:
  ../ada:
    runtime: pi
    provider: antropic
    model: a
    model: b
  bob:
    runtime: codex
    provider: openai
    host: web2
""")
    assert [(fault.line, fault.cause[:22], fault.fix[:24]) for fault in found] == [
        (1, "the file is of version", "upgrade agentctl"),
        (3, "unknown key", "did you mean `ssh`? If n"),
        (5, "this name is not safe ", "use up to 24 lower-case "),
        (7, "there is no provider '", "did you mean `anthropic`"),
        (9, "duplicate key, first g", "keep one of the two"),
        (10, "this agent has no `mod", "give it one, here or und"),
        (11, "'codex' is not a choic", "write 'pi' or 'claude'"),
        (13, "there is no host 'web2", "did you mean `web1`? If "),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("    workdir: work", "not an absolute path"),
        ("    writable: [/srv/../home]", "not an absolute path"),
        ("    writable: [/srv, /etc]", "overlaps /etc/agentctl"),
        ("    workdir: /var/lib/agentctl/homes/ada", "overlaps /var/lib/agentctl"),
        ("    env: {LD_PRELOAD: /srv/a.so}", "steer the bridge"),
        ("    writable: /srv", "must be a list"),
        ("    folder: ../other", "not a folder inside the ledger"),
        ("    secrets: [ANTHROPIC_API_KEY]", "a provider's key"),
        ("    env: {OPENAI_API_KEY: x}", "a provider's key"),
        ("    env: {AGENTCTL_PII_BASE_URL: x}", "agentctl's own"),
        ("    env: {GH_TOKEN: x}", "also one of `secrets`"),
        ("    env: {EMPTY: }", "one piece of text"),
        ('    env: {A: "\\0"}', "NUL"),
        ("    limits: {memory: 4}", "not a size"),
        ("    limits: {cores: 4}", "unknown key"),
        ("    model: --help", "not one word"),
        ("    {runtime: claude, provider: openai}", "Claude Code speaks"),
        ("    model: !include other.yaml", "tags are not read"),
        ("    model: *nowhere", "no anchor"),
        ("\tmodel: m", "not YAML"),
        ("    model: \x07", "control characters"),
    ],
)
def test_a_wrong_line_is_named(line, cause):
    (fault,) = faults(f"{FLEET}  cy:\n{line}\n")
    assert fault.line == FLEET.count("\n") + 2
    assert cause in fault.cause


@pytest.mark.parametrize(
    "section",
    [
        "providers: {p: {base_url: 'https://me:plum-7@a.example', api: openai-completions}}",
        "providers: {p: {base_url: 'https://a.example?key=plum-7', api: openai-completions}}",
        "providers: {p: {base_url: 'https://a.example', api: openai-completions, key_secret: plum-7}}",
        "host_proxy: {url: 'http://me:plum-7@a.example'}",
    ],
)
def test_a_credential_is_refused_and_not_repeated(section):
    with pytest.raises(LedgerError) as raised:
        parse(FLEET + section)
    assert "secret set" in str(raised.value)
    assert "plum-7" not in str(raised.value)


def test_a_no_break_space_is_named():
    assert "no-break space" in faults(FLEET.replace("version: ", "version:\xa0"))[0].fix


@pytest.mark.parametrize("wrong", ["-oBatchMode=no", "web1:99999", "ssh web1"])
def test_an_ssh_destination_is_only_an_address(wrong):
    assert "not an SSH destination" in faults(f"version: 1\nhosts:\n  a:\n    ssh: {wrong}")[0].cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing\n", "empty"),
        ("- a\n", "keys with values"),
        ("hosts:\n", "missing"),
        ("version: 1\n---\nversion: 1\n", "second YAML document"),
        ("a: " + "[" * 100_000, "nest"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)),
            "values",
        ),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000)), "nested"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_ledger_is_refused(text, cause):
    assert cause in faults(text)[0].cause


def test_a_file_that_is_missing_or_not_utf8_is_named(tmp_path):
    with pytest.raises(AgentctlError, match="agentctl init"):
        load(tmp_path)
    (tmp_path / "agents.yaml").write_bytes("version: 1\n# Zürich".encode("latin-1"))
    with pytest.raises(LedgerError, match=r"agents\.yaml:2: the text is not UTF-8"):
        load(tmp_path)


PIECES = [*"[]{}:,-?&*!|>'\"#\t\n\r é\x85", "\n  ", "<<: ", "&a ", "*a", "null", "---", "[a]: b"]


@given(
    st.lists(st.tuples(st.integers(0, len(FLEET)), st.integers(0, 9), st.sampled_from(PIECES)), max_size=4)
)
def test_damaged_text_gives_a_ledger_or_faults_with_lines(damage):
    text = FLEET
    for at, length, piece in damage:
        text = text[:at] + piece + text[at + length :]
    try:
        ledger = parse(text)
    except LedgerError as error:
        assert all(fault.line and fault.cause and fault.fix for fault in error.faults)
    else:
        assert all(ledger.agent(name).host in ledger.hosts for name in ledger.agents)
