import codecs
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.detect.entities.compiled import check_source, compile_source, entity_state, patterns_of
from agentctl.detect.entities.search import Entities
from agentctl.detect.merge import merge
from agentctl.detect.plaintext.decode import decode
from tests.support.marking import marked, plain

SOURCE = """\
version: 1
entities:
  - name: Alpine Capital Holding AG
    aliases: [Alpine Capital, ACH Holding]
  - Projekt Nordlicht  # the shorthand
  - name: Zürcher Beteiligungen
    aliases:
      - Rene
      - 2046
"""
PATTERNS = patterns_of(compile_source(SOURCE.encode()))
ENTITIES = Entities(PATTERNS)


@pytest.mark.parametrize(
    "case",
    [
        "  ⟦Alpine Capital Holding AG⟧ and ⟦ACH Holding⟧s",
        "https://x.io/⟦Rene⟧_⟦2046⟧.pdf",
        '"⟦Z\\u00fcrcher Beteiligungen⟧ and ⟦Projekt\\nNordlicht⟧"',
        "alpine capital and René",
        "é  ⟦Zürcher Beteiligungen⟧é",
        "by ⟦Projekt\r\n    Nordlicht⟧, ⟦Projekt\n# Nordlicht⟧, ⟦Projekt\xa0Nordlicht⟧",
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_matching(case, form):
    case = unicodedata.normalize(form, case)
    decoded = decode(plain(case))
    assert marked(plain(case), merge(plain(case), decoded.in_original(ENTITIES.find(decoded.text)))) == case


@given(st.text(" \n\té\u0301한🦊x#"), st.text(" \n\t\u2003", min_size=1))
def test_the_extent_is_exact_after_any_text(before, gap):
    text = f"{before}Zürcher{gap}Beteiligungen!"
    assert [span[:2] for span in ENTITIES.find(text)] == [(len(before), len(text) - 1)]


@pytest.mark.parametrize(
    "data",
    [codecs.BOM_UTF8 + SOURCE.encode(), SOURCE.replace("\n", "\r\n\r\n").encode(), SOURCE.encode("utf-16")],
    ids=["bom", "crlf", "utf-16"],
)
def test_ordinary_files(data):
    assert patterns_of(compile_source(data)) == PATTERNS


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        (b"entities:\n  - Fine Name\n  - AG\n", 3, "shorter than 4"),
        (b"entities:\n  - name: Fine Name\n    aliases:\n      - ' X  '\n", 4, "shorter than 4"),
        (b"version: 1\nentities: []\n", 2, "is empty"),
        (b"", 1, "is empty"),
        (b"version: 2\nentities: [Fine Name]", 1, "version: 1"),
        (b"entities:\n  - name: Fine Name\n    alias: [Other]\n", 3, "unknown key 'alias'"),
        (b"entities:\n  - name: Fine Name\n    aliases: Other\n", 3, "must be a list"),
        (b"entities: [Fine Name]\nentities: [Other]\n", 2, "comes twice"),
        (b"entities: [Fine Name]\n---\nentities: [Other]\n", 3, "second YAML document"),
        (b"entities:\n  - Fine Name\n    - Other Name\n", 2, "runs on into the next line"),
        (b"entities: [Fine Name\n  Other Name]\n", 1, "runs on into the next line"),
        (b"entities:\n  - &Partners GmbH\n", 2, "quote the name"),
        (b"entities:\n  - '!Fine Name'\n  - !Kung Trust\n", 3, "quote the name"),
        (b"entities:\n  - 'open\n", 3, "cannot be read"),
        (b"entities:\n  - Z\xfcrich\n", 2, "UTF-8"),
        (b"entities: " + b"[" * 100_000, 1, "nesting"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_name_their_line(source, line, words):
    [fault] = check_source(source)
    assert fault.line == line and words in fault.message


def test_every_fault_is_reported_at_once():
    with pytest.raises(AgentctlError, match=r"(?s)yaml:2: 'AG'.*yaml:3: 'SA'"):
        compile_source(b"entities:\n  - AG\n  - SA\n")


@given(st.lists(st.sampled_from([*SOURCE.split(" "), "*a", "&a", "? ", "{", "]", "!!x", "\0", "\t", "- "])))
def test_any_file_compiles_or_has_faults(pieces):
    source = " ".join(pieces).encode()
    assert check_source(source) or patterns_of(compile_source(source))


def test_the_four_states(tmp_path):
    paths = Paths(tmp_path)
    for file in (paths.entities_source, paths.automaton):
        file.parent.mkdir(parents=True)
    assert entity_state(paths) == "not configured"
    paths.entities_source.write_text(SOURCE)
    assert entity_state(paths) == "not compiled"
    paths.automaton.write_bytes(compile_source(SOURCE.encode()))
    assert entity_state(paths) == "current"
    paths.entities_source.write_text(SOURCE + "  - One More\n")
    assert entity_state(paths) == "not compiled"
    paths.entities_source.unlink()
    assert entity_state(paths) == "stale"


def test_a_damaged_list_is_refused():
    with pytest.raises(AgentctlError, match="damaged"):
        patterns_of(compile_source(SOURCE.encode())[:-5])
