"""`plan` and `apply` under --root."""

import json
import subprocess

import pytest

from agentctl.base import envfile
from agentctl.base.paths import Paths
from agentctl.detect.weights import PRIVACY_FILTER, RAMPART
from agentctl.ledger.applied import load_agent, load_policy
from tests.support.places import AGENTCTL, CACHE
from tests.support.weights import compiled, rampart_checkpoint

ADA, BOB = "pi-agent@ada.service", "pi-agent@bob.service"
BOTH = {ADA: "restart", BOB: "restart"}
DETECTOR, SOCKET = "agentctl-pii-filter.service", "agentctl-pii-filter.socket"
TEMPLATE = "/etc/systemd/system/pi-agent@.service"
ENTITIES = "pii-filter/custom-entities.yaml"


def variables(desk, agent):
    paths = Paths(desk.root)
    return envfile.read(paths.shared_env, paths.agent_env(agent))


@pytest.fixture
def local(desk, monkeypatch):
    compiled(PRIVACY_FILTER)
    monkeypatch.setenv("AGENTCTL_CACHE", str(CACHE))
    desk.add("pii_filter: {local: true}\n")
    assert desk.units_touched() == BOTH | {DETECTOR: "start", SOCKET: "start"}
    return desk


def test_a_second_apply_writes_nothing(desk):
    def times():
        return {name: (desk.root / name).lstat().st_ctime_ns for name in desk.snapshot()}

    before = times()
    assert "no changes" in desk.ok("apply")
    assert times() == before


def test_plan_writes_nothing_and_the_filter_is_said_to_be_off(unapplied):
    before = unapplied.snapshot()
    ran = unapplied.run("plan", "--check")
    assert (ran.code, unapplied.snapshot()) == (3, before)
    assert "filter is off" in ran.out
    assert "filter is off" in unapplied.ok("apply")


def test_an_agent_gets_only_the_secrets_that_it_uses_and_its_tools_no_key(desk):
    for name in ("TOKEN", "UNUSED", "AGENTCTL_PII_API_KEY"):
        desk.ok("secret", "set", name, "--value", "fern-4410")
    desk.edit("ada: {}", "ada: {secrets: [TOKEN], env: {TZ: UTC}}")
    desk.ok("apply")
    assert variables(desk, "ada") == {"P_KEY": "p-moss-1182", "TOKEN": "fern-4410", "TZ": "UTC"}
    assert variables(desk, "bob") == {"Q_KEY": "q-reed-5530"}
    assert load_agent(Paths(desk.root), "ada").tool_env == ("TOKEN", "TZ")
    assert Paths(desk.root).agent_env("ada").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("secrets: [Q_KEY]", "Q_KEY"),
        ("env: {P_KEY: x}", "P_KEY"),
        ("env: {LD_PRELOAD: /srv/x.so}", "LD_PRELOAD"),
        (r'env: {ODD: "\uFFFE"}', "ODD"),
        ("writable: [/etc]", "overlaps"),
        ("workdir: /var/lib/agentctl/homes/bob", "overlaps"),
        ("secrets: [ABSENT]", "agentctl secret set ABSENT"),
    ],
)
def test_a_refused_ledger_changes_nothing(desk, settings, named):
    desk.edit("ada: {}", f"ada: {{{settings}}}")
    before = desk.snapshot()
    ran = desk.run("apply")
    assert (ran.code, desk.snapshot()) == (1, before)
    assert named in ran.err


def test_no_output_shows_a_secret_as_it_is_added_changed_and_removed(desk):
    def review():
        shown = desk.ok("plan") + desk.ok("plan", "--json") + desk.ok("apply")
        assert "API_KEY" in shown
        assert "fern-44" not in shown

    desk.ok("secret", "set", "API_KEY", "--value", "fern-4410")
    desk.edit("ada: {}", "ada: {secrets: [API_KEY]}")
    review()
    desk.ok("secret", "set", "API_KEY", "--value", "fern-4411")
    review()
    desk.edit("secrets: [API_KEY]", "env: {API_KEY: public}")
    review()
    desk.edit("env: {API_KEY: public}", "")
    review()


def test_a_secret_typed_into_a_unit_stays_out_of_the_diff(desk):
    with desk.path(TEMPLATE).open("a") as unit:
        unit.write("Environment=KEY=fern-4410\nExecStartPre=/bin/echo p-moss-1182\n")
    shown = desk.ok("plan")
    assert "/bin/echo <P_KEY>" in shown
    assert "fern-4410" not in shown


@pytest.mark.parametrize(
    ("path", "damage", "restarted"),
    [
        (TEMPLATE, lambda path: path.write_text(path.read_text().replace("=strict", "=no")), BOTH),
        (TEMPLATE, lambda path: path.write_text(path.read_text().replace("agent %i (", "x (")), {}),
        (TEMPLATE, lambda path: path.unlink(), BOTH),
        ("/etc/agentctl/env/agent-ada.env", lambda path: path.chmod(0o644), {}),
        (
            "/etc/agentctl/env/agent-ada.env",
            lambda path: path.write_text(path.read_text() + "A=b\n"),
            {ADA: "restart"},
        ),
        ("/etc/agentctl/env/agent-ada.env", lambda path: path.write_bytes(b"\xff"), {ADA: "restart"}),
        ("/etc/agentctl/env/agent-ghost.env", lambda path: path.write_text(""), {}),
        ("/etc/agentctl/agents/ada/files/stray.md", lambda path: path.write_text("x"), {ADA: "restart"}),
        ("/etc/agentctl/policy.json", lambda path: path.write_text('{"providers": 1}'), BOTH),
        ("/var/lib/agentctl/homes/ada", lambda path: path.chmod(0o755), {}),
        (f"/etc/systemd/system/multi-user.target.wants/{BOB}", lambda path: path.unlink(), {BOB: "start"}),
    ],
)
def test_drift_exits_with_3_and_is_mended(desk, path, damage, restarted):
    def files():
        return {name: state for name, state in desk.snapshot().items() if "applied.json" not in name}

    clean = files()
    damage(desk.path(path))
    assert desk.run("plan", "--check").code == 3
    assert desk.units_touched() == restarted
    assert (desk.run("plan", "--check").code, files()) == (0, clean)


def test_the_operators_own_files_survive(desk):
    own = [desk.path(f"/etc/systemd/system/{ADA}.d/override.conf"), desk.path("/etc/agentctl/env/own.env")]
    for path in own:
        path.write_text("# mine\n")
    assert desk.run("plan", "--check").code == 0
    desk.edit("  ada: {}\n", "")
    desk.ok("apply")
    assert all(path.exists() for path in own)


def test_a_rotation_restarts_only_those_who_use_that_value(desk):
    desk.edit("bob: {provider: q}", "bob: {}")
    desk.ok("secret", "set", "P_KEY", "--agent", "bob", "--value", "bobs-own-1")
    desk.ok("apply")
    desk.ok("secret", "set", "P_KEY", "--value", "rotated-1")
    assert desk.units_touched() == {ADA: "restart"}
    assert [variables(desk, name)["P_KEY"] for name in ("ada", "bob")] == ["rotated-1", "bobs-own-1"]


def test_the_detectors_key_is_shared_unless_an_agent_has_its_own(desk):
    desk.add("pii_filter: {base_url: 'http://127.0.0.1:9102'}\n")
    desk.ok("secret", "set", "AGENTCTL_PII_API_KEY", "--value", "shared-1")
    desk.ok("secret", "set", "AGENTCTL_PII_API_KEY", "--agent", "bob", "--value", "bobs-own-1")
    assert "unreachable" in desk.ok("apply")
    desk.ok("secret", "set", "AGENTCTL_PII_API_KEY", "--value", "shared-2")
    assert desk.units_touched() == {ADA: "restart"}
    assert envfile.read(Paths(desk.root).shared_env) == {"AGENTCTL_PII_API_KEY": "shared-2"}
    assert variables(desk, "bob")["AGENTCTL_PII_API_KEY"] == "bobs-own-1"


def test_new_agents_and_providers_leave_the_others_running(desk):
    desk.add("".join(f"  a{number}: {{runtime: claude}}\n" for number in range(4)))
    desk.edit("providers:\n", "providers:\n  r: {base_url: 'http://127.0.0.1:9103', api: openai-responses}\n")
    assert desk.units_touched() == {f"claude-agent@a{number}.service": "start" for number in range(4)}
    assert "a0" in load_policy(Paths(desk.root)).fleet_names
    staggered = desk.path(f"/etc/systemd/system/{ADA}.d/10-agentctl.conf").read_text()
    assert "After=claude-agent@a0.service" in staggered
    desk.edit("9101", "9104")
    assert desk.units_touched() == {BOB: "restart"}


def test_a_switch_of_runtime_stops_the_old_unit_first_and_keeps_the_home(desk):
    work = desk.path("/var/lib/agentctl/homes/ada/work/notes")
    work.write_text("x")
    desk.edit("ada: {}", "ada: {runtime: claude}")
    assert list(desk.units_touched().items()) == [(ADA, "stop"), ("claude-agent@ada.service", "start")]
    assert work.exists()


def test_the_ledger_folder_is_mirrored_even_where_a_folder_becomes_a_file(desk):
    desk.commit(desk.text.replace("ada: {}", "ada: {folder: ada}"), **{"ada/skills/a/SKILL.md": "one"})
    assert desk.units_touched() == {ADA: "restart"}
    desk.git("rm", "-r", "ada")
    desk.commit(**{"ada/skills": "two"})
    assert desk.units_touched() == {ADA: "restart"}
    assert (Paths(desk.root).agent_files("ada") / "skills").read_text() == "two"


def test_the_proxy_reaches_agents_and_its_password_no_plan(desk):
    desk.ok("secret", "set", "PROXY_PASSWORD", "--value", "p@ss/word-1")
    desk.add("host_proxy: {url: 'socks5://me@127.0.0.1:1080', password_secret: PROXY_PASSWORD}\n")
    assert "word-1" not in desk.ok("plan")
    assert desk.units_touched() == BOTH
    assert variables(desk, "ada")["HTTPS_PROXY"] == "socks5://me:p%40ss%2Fword-1@127.0.0.1:1080"
    assert "127.0.0.1" in variables(desk, "ada")["NO_PROXY"]


@pytest.mark.model
def test_the_detector_follows_the_agents_and_clear_keeps_its_weights(local):
    paths = Paths(local.root)
    assert variables(local, "ada")["AGENTCTL_PII_BASE_URL"].endswith(":8737/v2/models/privacy-filter/infer")
    local.edit("  ada: {}\n", "  ada: {}\n  cy: {}\n")
    assert local.units_touched() == {DETECTOR: "restart", "pi-agent@cy.service": "start"}
    assert envfile.read(paths.detector_env)["PII_LOCAL_MAX_QUEUE"] == "12"
    local.ok("pii-filter", "clear")
    assert list(local.units_touched().items())[-2:] == [(DETECTOR, "stop"), (SOCKET, "stop")]
    assert not [*paths.units.rglob("agentctl-pii*"), *paths.units.glob("*.slice")]
    assert any(paths.local_weights.iterdir())


@pytest.mark.model
def test_systemd_accepts_every_unit(local):
    local.edit(
        "ada: {}",
        """ada: {runtime: claude, workdir: '/srv/5%h "x"', limits: {cpu: 50%, memory: 1.5G, tasks: 9}}""",
    )
    local.ok("apply")
    units = Paths(local.root).units
    names = [
        units / name for name in ("claude-agent@ada.service", BOB, DETECTOR, SOCKET, "host-services.slice")
    ]
    try:
        done = subprocess.run(
            ["systemd-analyze", "verify", "--recursive-errors=no", *names], capture_output=True
        )
    except FileNotFoundError:
        pytest.skip("needs systemd-analyze")
    assert (done.returncode, done.stderr) == (0, b"")


def test_rampart_is_installed_from_a_folder_and_repaired(desk):
    desk.add("pii_filter: {local_js: true}\n")
    assert desk.units_touched("--weights", rampart_checkpoint()) == BOTH
    weights = max(RAMPART.folder(Paths(desk.root)).iterdir(), key=lambda path: path.stat().st_size)
    weights.chmod(0o600)
    assert desk.run("plan", "--check").code == 3
    desk.ok("apply")
    assert weights.stat().st_mode & 0o777 == 0o644
    weights.write_bytes(b"cut")
    assert desk.units_touched("--weights", rampart_checkpoint()) == BOTH
    assert desk.run("plan", "--check").code == 0


def test_the_entity_list_goes_through_its_four_states_and_restarts_agents(desk):
    def state():
        return json.loads(desk.ok("pii-filter", "status", "--json"))["entities"]

    desk.add("pii_filter: {base_url: 'http://127.0.0.1:9102'}\n")
    desk.ok("apply")
    assert state() == "not configured"
    desk.commit(**{ENTITIES: "version: 1\nentities: [Projekt Nordlicht]\n"})
    assert (state(), desk.units_touched(), state()) == ("not compiled", BOTH, "current")
    assert desk.units_touched() == {}
    (desk.folder / ENTITIES).unlink()
    assert "STALE" in desk.ok("pii-filter", "status")
    assert (desk.units_touched(), state()) == (BOTH, "not configured")


def test_two_applies_at_once_take_turns(unapplied):
    command = [AGENTCTL, "--root", unapplied.root, "--host", "desk", "apply"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted("no changes" in run.communicate()[0] for run in runs) == [False, True]
    assert [run.returncode for run in runs] == [0, 0]
