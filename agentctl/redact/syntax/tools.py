"""What the arguments of coding agents' tools hold. Tools are known by their fields, whoever supplies them."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from agentctl.redact.syntax import patterns
from agentctl.redact.syntax.nesting import Nesting
from agentctl.redact.syntax.places import Reader, each

_PATHS = ("path", "file_path", "filePath", "absolute_path", "target_file", "filename", "notebook_path")
_CONTENTS = frozenset({"content", "contents", "file_text", "text", "insert_text"})
_EDITS = {"new_string": "old_string", "newText": "oldText", "newString": "oldString", "new_str": "old_str"}
_COMMANDS = frozenset({"command", "commands", "cmd"})


def path_in(fields: Mapping[str, Any]) -> str:
    return next((fields[key] for key in _PATHS if isinstance(fields.get(key), str)), "")


def is_argv(key: str) -> bool:
    """Whether a list of strings under `key` is one command."""
    return key in ("command", "cmd", "argv")


def replaced_text(key: str, fields: Mapping[str, Any]) -> str | None:
    """For either side of an edit, the text that is replaced."""
    old = fields.get(key if key in _EDITS.values() else _EDITS.get(key, ""))
    return old if isinstance(old, str) else None


def reader_for(nesting: Nesting, tool: str, path: str, key: str, fields: Mapping[str, Any]) -> Reader:
    """For the string `fields[key]` of a call about the file at `path`. A free-form call has no key."""
    tool = tool.lower()
    if (old := replaced_text(key, fields)) is not None:
        return partial(nesting.edit, path, old)
    if key in _CONTENTS and path:
        return partial(nesting.file, path)
    if key == "diff":
        return partial(nesting.patch, path=path)
    if key in _COMMANDS or (key in ("script", "") and re.search("shell|bash", tool)):
        return partial(nesting.code, "ps1" if "powershell" in tool else "bash")
    if key in ("pattern", "regex") and re.search("grep|search", tool):
        return partial(each, sought=True) if fields.get("literal") else patterns.regex
    if key == "new_source" and fields.get("cell_type") != "markdown":
        return partial(nesting.code, "py")
    if key in ("code", "") and re.search("python|jupyter", tool):
        return partial(nesting.code, "py")
    if key == "code" or (not key and tool in ("exec", "js", "js_repl")):
        return partial(nesting.code, "js")
    return partial(nesting.code, "sql") if key == "sql" else nesting.text
