"""Reads `custom-entities.yaml`, and reports every fault with its line."""

import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from agentctl.base.collector import collector_paused

SHORTEST, LONGEST = 4, 1000
LARGEST_FILE = 64 << 20
_DEEPEST = 8


class EntityFault(NamedTuple):
    """A mistake in the entity list, and its line."""

    line: int
    message: str


class EntitySource(NamedTuple):
    """An entity list as read: its names and aliases, the number of entities, and its faults."""

    patterns: list[str]
    entities: int
    faults: list[EntityFault]


class _Node(NamedTuple):
    line: int
    value: "str | list[_Node] | dict[str, _Node]"


@collector_paused()
def read_source(data: bytes) -> EntitySource:
    if len(data) > LARGEST_FILE:
        return EntitySource([], 0, [EntityFault(1, f"the file is larger than {LARGEST_FILE >> 20} MB")])
    reader = _Reader()
    try:
        reader.read(data)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        # Quoted, so that a tab or a no-break space shows.
        shown = b"".join(data.splitlines()[line - 1 : line]).decode(errors="replace")[:60]
        reader.faults.append(EntityFault(line, f"this YAML cannot be read: {error.problem}, in {shown!r}"))
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        reader.faults.append(
            EntityFault(line, f"this is not UTF-8 text ({error.reason}); save the file as UTF-8")
        )
    return EntitySource(reader.patterns, reader.entities, sorted(reader.faults))


class _Reader:
    """Builds its own nodes from events: every scalar stays text, lines are kept and depth is bounded."""

    def __init__(self) -> None:
        self.patterns: list[str] = []
        self.entities = 0
        self.faults: list[EntityFault] = []

    def read(self, data: bytes) -> None:
        events = iter(yaml.CSafeLoader(data).get_event, None)
        documents = [
            self._node(next(events), events) for e in events if isinstance(e, yaml.DocumentStartEvent)
        ]
        root, *others = [document for document in documents if document.value != ""] or [_Node(1, {})]
        if others:
            self._fault(others[0], "a second YAML document starts here; keep one list")
        self._file(root)

    def _node(self, event: Any, events: Iterator[Any], depth: int = 0) -> _Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.ScalarEvent):
            self._check_spelling(event, line)
            return _Node(line, event.value)
        if isinstance(event, yaml.AliasEvent) or depth > _DEEPEST:
            problem = (
                "its nesting is too deep"
                if depth > _DEEPEST
                else "write the name out, in place of a *reference"
            )
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        children = []
        while not isinstance(child := next(events), yaml.CollectionEndEvent):
            children.append(self._node(child, events, depth + 1))
        return _Node(
            line, children if isinstance(event, yaml.SequenceStartEvent) else self._mapping(children)
        )

    def _check_spelling(self, event: Any, line: int) -> None:
        """Valid YAML that would silently list another name than the one that was typed."""
        if event.anchor or event.tag:
            self.faults.append(
                EntityFault(line, "YAML drops a first word that begins with & or !; quote the name")
            )
        elif not event.style and event.end_mark.line > event.start_mark.line:
            advice = "indent each entry alike, and part those in brackets with commas"
            self.faults.append(EntityFault(line, f"this name runs on into the next line; {advice}"))

    def _mapping(self, children: list[_Node]) -> dict[str, _Node]:
        mapping: dict[str, _Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if (name := str(key.value)) in mapping:
                self._fault(key, f"the key {name!r} comes twice")
            mapping[name] = _Node(key.line, value.value)
        return mapping

    def _file(self, root: _Node) -> None:
        if not isinstance(root.value, dict):
            return self._fault(root, "the file must have the keys `version: 1` and `entities:`")
        self._only(root.value, "version", "entities")
        version = root.value.get("version", _Node(root.line, "1"))
        if version.value != "1":
            self._fault(version, "this agentctl reads only `version: 1`")
        entities = root.value.get("entities", _Node(root.line, []))
        if not entities.value:
            return self._fault(entities, "`entities` is empty; to turn the list off, delete the file")
        for entity in self._list(entities, "entities"):
            self._entity(entity)
        return None

    def _entity(self, entity: _Node) -> None:
        self.entities += 1
        if not isinstance(entity.value, dict):
            return self._pattern(entity)
        self._only(entity.value, "name", "aliases")
        if "name" in entity.value:
            self._pattern(entity.value["name"])
        else:
            self._fault(entity, "this entity has no `name`; quote a name that holds a colon")
        for alias in self._list(entity.value.get("aliases", _Node(0, [])), "aliases"):
            self._pattern(alias)
        return None

    def _pattern(self, node: _Node) -> None:
        if not isinstance(node.value, str):
            return self._fault(node, "a name must be text; quote it")
        name = " ".join(node.value.split())
        if len(unicodedata.normalize("NFC", name)) < SHORTEST:
            advice = "it would match inside ordinary words; list it with a word of context"
            return self._fault(node, f"{name!r} is shorter than {SHORTEST} characters, so {advice}")
        if len(name) > LONGEST:
            return self._fault(node, f"this name is longer than {LONGEST} characters")
        return self.patterns.append(name)

    def _list(self, node: _Node, key: str) -> list[_Node]:
        if isinstance(node.value, list):
            return node.value
        if node.value:
            self._fault(node, f"`{key}` must be a list")
        return []

    def _only(self, mapping: dict[str, _Node], *keys: str) -> None:
        for key, node in mapping.items():
            if key not in keys:
                self._fault(node, f"unknown key {key!r}; the keys here are {' and '.join(keys)}")

    def _fault(self, node: _Node, message: str) -> None:
        self.faults.append(EntityFault(node.line, message))
