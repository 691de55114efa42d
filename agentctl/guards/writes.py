"""The write guard: a marker or a dead placeholder must not take the place of a real value."""

from collections import Counter
from collections.abc import Iterator

from agentctl.guards.calls import USER_SHELL, ToolCall, fields_of
from agentctl.guards.results.masking import MARKER
from agentctl.guards.verdicts import CallContext, Verdict

GUARD = "write_guard"


def judge(call: ToolCall, scene: CallContext) -> Verdict | None:
    if call.inert or call.tool == USER_SHELL or not scene.settings.write_guard:
        return None
    added = next(_added(call, scene), None)
    if added is None:
        return None
    if added == MARKER:
        reason = f"This would write {MARKER}, which only stands for a masked credential."
        remedy = "Edit around the masked line and leave it as it is, or ask the user to make the change."
    else:
        reason = f"This would write {added}, a placeholder that stands for no value in this session."
        remedy = (
            "Copy a placeholder exactly as it appears in the conversation, or ask the user for the value."
        )
    return Verdict("block", reason, GUARD, remedy=remedy)


def _added(call: ToolCall, scene: CallContext) -> Iterator[str]:
    def marks(text: str) -> Counter[str]:
        return Counter([MARKER] * text.count(MARKER) + list(scene.hidden.unresolved_in(text)))

    if call.tool == "write":
        if written := marks(call.text("content")):
            yield from written - marks(scene.read(call.text("path")) or "")
    elif call.tool == "edit" and (edits := _edits(call)):
        for edit in edits:
            yield from marks(edit.text("newText")) - marks(edit.text("oldText"))
    else:
        yield from marks("\n".join(value for name, value in fields_of(call.input) if name != "description"))
    yield from marks(call.text("path"))


def _edits(call: ToolCall) -> list[ToolCall]:
    listed = call.input.get("edits")
    candidates = [call.input, *(listed if isinstance(listed, list) else ())]
    return [ToolCall(call.tool, edit) for edit in candidates if isinstance(edit, dict) and "newText" in edit]
