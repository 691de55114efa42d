"""Change values in YAML text, and leave every other character as it is.

A change is a merge patch (RFC 7386): dicts merge, None takes a key out, and all else replaces.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from agentctl.ledger.reading.document import BOM, Node

Patch = dict[str, Any]

_PLAIN = re.compile(r"[\w/][\w./@%+=-]*(?::[\w./@%+=-]+)*", re.ASCII)
_LINE_END = re.compile(r"\r\n|\r|\n|\Z")
_resolve = yaml.resolver.Resolver().resolve


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


def merged(value: Any, patch: Any) -> Any:
    """The plain value, as `document.read` gives it, that the patched text must have."""
    if isinstance(patch, list):
        return [merged(None, item) for item in patch]
    if not isinstance(patch, dict):
        return patch if isinstance(patch, str) else _inline(patch)
    result = dict(value) if isinstance(value, dict) else {}
    for key, item in patch.items():
        if item is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), item)
    return result


def _given(patch: Patch) -> Patch:
    return {key: item for key, item in patch.items() if item is not None}


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in _given(value).items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if not isinstance(value, str):
        return str(value).lower()
    if _PLAIN.fullmatch(value) and _resolve(yaml.ScalarNode, value, (True, False)).endswith(":str"):
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30).rstrip("\n")


def _opens(node: Node) -> int:
    """Where an entry begins: at its key, if it has one."""
    return (node.key or node).start


class _Editor:
    def __init__(self, text: str, root: Node) -> None:
        self.text = text
        self.newline = next(_LINE_END.finditer(text)).group() or "\n"
        self.step = self._step_in(root) or 2

    def _line_start(self, at: int) -> int:
        after_feed = self.text.rfind("\n", 0, at) + 1
        return max(after_feed, self.text.rfind("\r", after_feed, at) + 1)

    def _line_end(self, at: int) -> re.Match[str]:
        return next(_LINE_END.finditer(self.text, at))

    def _column(self, node: Node) -> int:
        line = self.text[self._line_start(_opens(node)) : _opens(node)]
        return len(line) - len(line.lstrip(" "))

    def _step_in(self, parent: Node) -> int | None:
        """How far the entries of `parent` indent their own keys."""
        for entry in (parent.items or {}).values():
            if entry.items and not entry.flow and isinstance(entry.value, dict):
                return self._column(next(iter(entry.items.values()))) - self._column(entry)
        return None

    def _end(self, node: Node) -> int:
        """Where the value's text ends. A `|` scalar's mark takes in the line breaks after it."""
        return node.start + len(self.text[node.start : node.end].rstrip())

    def _last_line_end(self, entry: Node) -> re.Match[str]:
        """The end of the entry, with the comments that are indented under it."""
        end = self._line_end(self._end(entry))
        comment = re.compile(rf" {{{self._column(entry) + 1},}}#")
        while comment.match(self.text, end.end()):
            end = self._line_end(end.end())
        return end

    def _block(self, patch: Patch, column: int, step: int) -> str:
        lines = ""
        for key, item in _given(patch).items():
            nested = self._block(item, column + step, step) if isinstance(item, dict) else ""
            lines += f"{self.newline}{' ' * column}{_inline(key)}:{nested or ' ' + _inline(item)}"
        return lines

    def _after_colon(self, node: Node) -> int:
        return self.text.find(":", node.key.end) + 1 if node.key else node.start

    def change(self, node: Node, patch: Any, in_brackets: bool = False) -> Iterator[Splice]:
        if node.items and isinstance(patch, dict) and isinstance(node.value, dict):
            yield from self._change_keys(node, node.items, patch)
        elif node.items and isinstance(patch, list) and isinstance(node.value, list):
            gone = [item for item in node.items.values() if item.value not in patch]
            yield from self._reshape(node, gone, [item for item in patch if item not in node.value])
        elif merged(node.value, patch) != node.value:
            yield from self._replace(node, patch, in_brackets)

    def _change_keys(self, node: Node, items: dict[Any, Node], patch: Patch) -> Iterator[Splice]:
        given = _given(patch)
        for key in given.keys() & items.keys():
            yield from self.change(items[key], given[key], node.flow)
        gone = [items[key] for key in patch.keys() - given.keys() if key in items]
        yield from self._reshape(node, gone, {key: item for key, item in given.items() if key not in items})

    def _replace(self, node: Node, patch: Any, in_brackets: bool) -> Iterator[Splice]:
        end = self._end(node)
        if isinstance(patch, dict) and isinstance(node.value, dict) and node.value:
            # An alias: its keys are merged in, so that the anchor's other users stay as they are.
            yield Splice(node.start, end, f"{{<<: {self.text[node.start : end]}, {_inline(patch)[1:]}")
        elif isinstance(patch, dict) and _given(patch) and not in_brackets:
            below = self._line_end(end).start()
            yield Splice(self._after_colon(node), end)
            yield Splice(below, below, self._block(patch, self._column(node) + self.step, self.step))
        else:
            yield Splice(node.start, end, " " * (node.start == end) + _inline(patch))

    def _reshape(self, node: Node, gone: list[Node], new: Patch | list[Any]) -> Iterator[Splice]:
        """Take the entries `gone` out of a mapping or list, and put `new` at its end."""
        if gone or new:
            entries = list((node.items or {}).values())
            reshape = self._reshape_brackets if node.flow else self._reshape_block
            yield from reshape(node, entries, {entry.start for entry in gone}, new)

    def _reshape_brackets(self, _: Node, entries: list[Node], gone: set[int], new: Any) -> Iterator[Splice]:
        last_kept = max((n for n, entry in enumerate(entries) if entry.start not in gone), default=-1)
        for n in range(last_kept):
            if entries[n].start in gone:
                yield Splice(_opens(entries[n]), _opens(entries[n + 1]))
        added = _inline(new)[1:-1]
        if last_kept < 0:
            closing = re.compile(r"(?:\s*,)?").match(self.text, entries[-1].end)
            yield Splice(_opens(entries[0]), closing.end() if closing else entries[-1].end, added)
        else:
            yield Splice(entries[last_kept].end, entries[-1].end, added and f", {added}")

    def _reshape_block(self, node: Node, entries: list[Node], gone: set[int], new: Any) -> Iterator[Splice]:
        for entry in entries:
            if entry.start in gone:
                # Each line goes with the break before it, as each new line comes with one.
                start = self._line_start(_opens(entry))
                start -= 2 if self.text.endswith("\r\n", 0, start) else min(start, 1)
                yield Splice(start, self._last_line_end(entry).start())
        column, end = self._column(entries[0]), self._last_line_end(entries[-1]).start()
        if isinstance(new, dict):
            yield Splice(end, end, self._block(new, column, self._step_in(node) or self.step))
        else:
            yield Splice(end, end, "".join(f"{self.newline}{' ' * column}- {_inline(item)}" for item in new))
        if len(gone) == len(entries) and not new:
            yield Splice(self._after_colon(node), self._after_colon(node), f" {_inline(new)}")


def patched(text: str, root: Node, patch: Patch) -> str:
    """`text`, whose top node is `root`, with `patch` made. The caller checks it against `merged`."""
    body = text.removeprefix(BOM)
    pieces, done = [text[: len(text) - len(body)]], 0
    # The sort is stable, so where two additions meet the inner one, found first, comes first.
    for splice in sorted(_Editor(body, root).change(root, patch), key=lambda s: (s.start, s.end)):
        pieces += [body[done : splice.start], splice.text]
        done = splice.end
    return "".join([*pieces, body[done:]])
