"""Damaged transcripts. Those of the real runtimes are read in cockpit/test_chat.py."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentctl.runtimes.pi.transcripts import FOLDER
from agentctl.runtimes.registry import RUNTIMES

CLAUDE = RUNTIMES["claude"].transcripts
TIME = "2027-01-01T00:00:00.000Z"
WORDS = st.sampled_from(["user", "assistant", "toolResult", "text", "toolCall", "tool_use", "tool_result"])
KEYS = st.sampled_from(["type", "role", "content", "text", "id", "name", "toolCallId", "tool_use_id"])
VALUES = st.recursive(
    WORDS | st.none() | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("runtime", "kind"), [("pi", "message"), ("claude", "user"), ("claude", "assistant")]
)
@given(role=WORDS, content=VALUES, junk=st.binary(max_size=20))
def test_a_record_of_any_shape_does_not_hide_the_next(tmp_path_factory, runtime, kind, role, content, junk):
    odd = {"type": kind, "timestamp": TIME, "message": {"role": role, "content": content}}
    sound = odd | {"message": {"role": "user", "content": [{"type": "text", "text": "Hello"}]}}
    file = tmp_path_factory.getbasetemp() / "transcript.jsonl"
    file.write_bytes(b"\n".join([json.dumps(odd).encode(), junk, json.dumps(sound).encode()]))
    found = list(RUNTIMES[runtime].transcripts.entries(file))
    assert (found[-1]["text"], found[-1]["ts"]) == ("Hello", 1798761600000)
    assert all(isinstance(entry.get("text", ""), str) for entry in found)


def test_claude_codes_slash_commands_read_as_they_were_typed(tmp_path):
    texts = [
        "<command-name>/compact</command-name>\n <command-message>compact</command-message>\n"
        " <command-args>briefly</command-args>",
        "<local-command-stdout>Compacted </local-command-stdout>",
    ]
    records = ({"type": "user", "timestamp": TIME, "message": {"content": text}} for text in texts)
    (tmp_path / "transcript").write_text("\n".join(map(json.dumps, records)))
    found = [(entry["type"], entry["text"]) for entry in CLAUDE.entries(tmp_path / "transcript")]
    assert found == [("user", "/compact briefly"), ("notice", "Compacted")]


def test_a_record_that_is_nested_too_deeply_does_not_hide_the_next(tmp_path):
    sound = {"type": "user", "timestamp": TIME, "message": {"content": "Hello"}}
    (tmp_path / "transcript").write_text('{"a":' * 100_000 + "\n" + json.dumps(sound))
    assert [entry["text"] for entry in CLAUDE.entries(tmp_path / "transcript")] == ["Hello"]


def test_only_files_are_transcripts(tmp_path):
    folder = tmp_path / FOLDER
    (folder / "1_folder.jsonl").mkdir(parents=True)
    os.mkfifo(folder / "1_pipe.jsonl")
    (folder / "1_link.jsonl").symlink_to("gone")
    for name in (b"1_\xff.jsonl", b"1_main.jsonl"):
        (folder / os.fsdecode(name)).touch()
    assert list(RUNTIMES["pi"].transcripts.files(tmp_path, [])) == ["main"]
