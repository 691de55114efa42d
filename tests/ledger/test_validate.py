import json
from typing import get_args

import jsonschema
import pytest
import yaml

from agentctl.ledger.overlay import OverlayFile, agent_files
from agentctl.ledger.reading.load import load
from agentctl.ledger.schema import choices
from tests.support.places import CHECKOUT

EXAMPLE = CHECKOUT / "ledger-example"
FLEET = """\
version: 1
hosts: {desk: {}}
defaults: {runtime: pi, provider: openai, model: m, folder: all}
agents:
  ada: {folder: ada}
"""


def test_the_example_is_valid_for_agentctl_and_for_editors(desk):
    assert "valid" in desk.ok("--ledger", EXAMPLE, "validate")
    schema = json.loads(desk.ok("schema"))
    sections = (schema, *schema["$defs"].values())
    assert all(key["description"] for section in sections for key in section["properties"].values())
    jsonschema.validate(yaml.safe_load((EXAMPLE / "agents.yaml").read_text()), schema)


@pytest.mark.parametrize(
    "wrong", ["agents: {Ada: {}}", "agent: {}", "providers: {p: {exempt: true}}", "defaults: {runtime: x}"]
)
def test_editors_are_told_of_faults(desk, wrong):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(f"version: 1\n{wrong}"), json.loads(desk.ok("schema")))


def test_the_command_line_offers_the_ledgers_wire_formats(desk):
    assert "|".join(get_args(choices.Api)) in desk.ok("provider", "add", "--help")


def test_faults_beside_the_schema_are_reported_together(desk):
    text = FLEET + "  bob: {min_tier: local}\npii_filter:\n  disable_rules: [token.nope]\n"
    desk.commit(
        text, **{"all/AGENTS.md": "", "pii-filter/custom-entities.yaml": "version: 1\nentities:\n- AG"}
    )
    ran = desk.run("validate")
    places = [line.split(": ")[0] for line in ran.err.splitlines()[1:] if not line.startswith(" ")]
    assert ran.code == 1
    assert places == ["agents.yaml:5", "agents.yaml:6", "agents.yaml:8", "pii-filter/custom-entities.yaml:3"]


def test_an_agents_files_lie_over_the_default_folders(desk):
    desk.commit(FLEET, **{"all/AGENTS.md": "all", "all/a/b": "b", "ada/AGENTS.md": "own"})
    (desk.folder / "all/a/b").chmod(0o755)
    files = agent_files(desk.folder, load(desk.folder).agent("ada"))
    assert files == {"AGENTS.md": OverlayFile(b"own"), "a/b": OverlayFile(b"b", executable=True)}


@pytest.mark.parametrize("link", ["ada", "all/linked"])
def test_a_link_out_of_the_ledger_is_refused(desk, link):
    desk.commit(FLEET, **{"all/AGENTS.md": ""})
    (desk.root / "private").mkdir()
    (desk.folder / link).symlink_to(desk.root / "private")
    assert f"{link} is reached by a symbolic link" in desk.run("validate").err


@pytest.mark.parametrize(
    "name", ["pii-filter/custom-entities.yml", "pii_filter/custom_entities.yaml", "Custom-Entities.yaml"]
)
def test_an_entity_list_that_would_not_be_read_is_refused(desk, name):
    desk.commit("version: 1\n", **{name: "version: 1\nentities: [Projekt Nordlicht]\n"})
    ran = desk.run("validate")
    assert ran.code == 1
    assert f"{name}: this is not read" in ran.err
