"""A tool call in pi's names and fields, and the one place where Claude Code's become those."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

USER_SHELL = "! command"
"""The tool name of a command that a person typed."""

_CLAUDE_TOOLS = {
    "Bash": "bash",
    "PowerShell": "powershell",
    "Read": "read",
    "Write": "write",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "write",
    "Grep": "grep",
    "Glob": "find",
    "LS": "ls",
}
_CLAUDE_FIELDS = {
    "file_path": "path",
    "notebook_path": "path",
    "new_source": "content",
    "old_string": "oldText",
    "new_string": "newText",
}
_WRITING = frozenset(("write", "edit"))
_CLAUDE_TALK = """Agent Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite Skill
    AskUserQuestion EnterPlanMode ExitPlanMode SendMessage ToolSearch LSP CronCreate ScheduleWakeup"""
# A script of `codemode` has no network and no files, and each call that it makes is judged in its turn.
_INERT = frozenset(("read", "grep", "find", "ls", "codemode", "tool_search", *_CLAUDE_TALK.split()))


@dataclass(frozen=True)
class ToolCall:
    tool: str
    input: Mapping[str, Any]
    builtin: bool = True
    """False where the runtime says that someone else supplied the tool, whatever its name."""
    networked: bool = False
    """The tool describes itself as using the network."""

    @property
    def inert(self) -> bool:
        """It neither changes a file nor leaves the machine."""
        return self.builtin and self.tool in _INERT

    @property
    def local(self) -> bool:
        return self.builtin and self.tool in _INERT | _WRITING

    def text(self, field: str) -> str:
        value = self.input.get(field)
        return value if isinstance(value, str) else ""


def normalised(tool: str, fields: Mapping[str, Any]) -> ToolCall:
    """The call, whichever runtime's names it comes in."""
    if tool not in _CLAUDE_TOOLS:
        return ToolCall(tool, fields)
    renamed = _renamed(fields)
    if isinstance(renamed.get("edits"), list):
        renamed["edits"] = [_renamed(edit) if isinstance(edit, dict) else edit for edit in renamed["edits"]]
    return ToolCall(_CLAUDE_TOOLS[tool], renamed)


def _renamed(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {_CLAUDE_FIELDS.get(name, name): value for name, value in fields.items()}


def fields_of(value: object) -> Iterator[tuple[str, str]]:
    """Every scalar at any depth, as text, with the name of the field that holds it."""
    stack = [("", value)]
    while stack:
        name, item = stack.pop()
        if isinstance(item, Mapping):
            stack += reversed([(str(key), inner) for key, inner in item.items()])
        elif isinstance(item, list | tuple) and item:
            stack += [(name, inner) for inner in reversed(item)]
        else:
            yield name, "" if item is None else str(item)
