"""The syntax tree of a shell line, from tree-sitter-bash.

The grammar misreads many ordinary here-documents. So each is lifted out first and leaves a plain
`< NAME` behind, and the tree then shows whether that stood where a redirect can stand.
"""

import re
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser, Query, QueryCursor

MAX_BYTES = 1_000_000
MAX_PIPES = 1000
_PARSE_SECONDS = 0.5
_MAX_REPAIRS = 4
_CHUNK = 4096
_BASH = Language(tree_sitter_bash.language())
_HEREDOC = re.compile(r"""(?<!<)<<(-?)[ \t]*+((?:'[^'\n]*'|"[^"\n]*"|[\w.@%!+:\\-])+)""")
_EXTGLOB = re.compile(r"[?*+@!]\(([^()\s;&<>`'\"\\]++)\)")


class Unparsable(Exception):
    """Nobody can tell what the line would run. The message never quotes it."""


class Document(NamedTuple):
    """The body of a here-document."""

    text: str
    quoted: bool
    """Its delimiter is quoted, so nothing in it is expanded."""


class Tree(NamedTuple):
    """A parsed shell line, with its here-documents beside it."""

    root: Node
    data: bytes
    documents: dict[str, Document]
    """By the name that stands for each in `data`."""


def build(line: str) -> Tree:
    if len(line) > MAX_BYTES:
        raise Unparsable(f"it is longer than {MAX_BYTES:,} characters")
    mistaken: set[str] = set()
    for _ in range(_MAX_REPAIRS):
        text, documents = _lift(line, mistaken)
        # The grammar has no `<>`. For judging, `>>` says the same.
        root, data = _separated(re.sub(r"(?<=[\d ])<>", ">>", text).encode(errors="replace"))
        stray = [name for name in documents if not _is_redirect(root, data.find(name.encode()))]
        if not stray:
            return Tree(root, data, documents)
        mistaken.update(stray)
    raise Unparsable("its here-documents cannot be told from its quoted text")


def with_plain_globs(line: str) -> str:
    """`line` with `*a,b*` for each pattern such as `!(a|b)`."""
    for _ in range(_MAX_REPAIRS):
        line = _EXTGLOB.sub(lambda group: f"*{group[1].replace('|', ',')}*", line)
    return line


def parse_bytes(data: bytes) -> Node:
    # Recovery from some errors takes quadratic time, and in a long pipeline it cannot be stopped.
    if data.count(b"|") > MAX_PIPES:
        raise Unparsable(f"it has more than {MAX_PIPES:,} pipes")
    deadline = time.thread_time() + _PARSE_SECONDS
    try:
        tree = Parser(_BASH).parse(
            lambda offset, _: data[offset : offset + _CHUNK],
            progress_callback=lambda _offset, broken: broken or time.thread_time() > deadline,
        )
    except ValueError:
        tree = None
    if tree is None or tree.root_node.has_error:
        raise Unparsable("its syntax is wrong, or beyond the parser")
    return tree.root_node


def _separated(data: bytes) -> tuple[Node, bytes]:
    """The grammar can read a line as more words of the command above it, as after `a | b | c`."""
    for _ in range(_MAX_REPAIRS):
        root = parse_bytes(data)
        ends = sorted(set(_missed_ends(root, data))) if b"\n" in data else []
        if not ends:
            return root, data
        data = b";".join(data[start:end] for start, end in pairwise([0, *ends, len(data)]))
    raise Unparsable("its lines cannot be told apart")


def _missed_ends(root: Node, data: bytes) -> Iterator[int]:
    for node in QueryCursor(_one_liners()).captures(root).get("node", ()):
        for left, right in pairwise(child for child in node.children if child.type != "comment"):
            if b"\n" in data[left.end_byte : right.start_byte + 1].replace(b"\\\n", b""):
                yield left.end_byte


@cache
def _one_liners() -> Query:
    """The constructs that a newline always ends."""
    kinds = (
        "command declaration_command unset_command variable_assignments redirected_statement file_redirect"
    )
    return Query(_BASH, f"[{' '.join(f'({kind})' for kind in kinds.split())}] @node")


def _is_redirect(root: Node, offset: int) -> bool:
    node = root.descendant_for_byte_range(offset, offset + 1)
    return bool(node and node.type == "word" and node.parent and node.parent.type == "file_redirect")


def _lift(line: str, mistaken: Container[str]) -> tuple[str, dict[str, Document]]:
    if "<<" not in line:
        return line, {}
    lifter = _Lifter(line.split("\n"), mistaken)
    return lifter.rest(), lifter.documents


class _Lifter:
    def __init__(self, rows: list[str], mistaken: Container[str]) -> None:
        self.documents: dict[str, Document] = {}
        self._rows, self._mistaken, self._next = rows, mistaken, 0
        self._places: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, row in enumerate(rows):
            self._places["", row].append(index)
            self._places["-", row.lstrip("\t")].append(index)

    def rest(self) -> str:
        kept = []
        while self._next < len(self._rows):
            first = self._next
            while self._rows[self._next].endswith("\\") and self._next + 1 < len(self._rows):
                self._next += 1
            self._next += 1
            kept.append(_HEREDOC.sub(self._take, "\n".join(self._rows[first : self._next])))
        return "\n".join(kept)

    def _take(self, operator: re.Match[str]) -> str:
        name, delimiter = (
            f"\ufffd{self._next}.{operator.start()}\ufffd",
            re.sub(r"""['"\\]""", "", operator[2]),
        )
        ends = self._places[operator[1], delimiter]
        found = bisect_left(ends, self._next)
        if found == len(ends) or name in self._mistaken:
            return operator[0]
        body = "".join(f"{row}\n" for row in self._rows[self._next : ends[found]])
        self.documents[name] = Document(body, quoted=delimiter != operator[2])
        self._next = ends[found] + 1
        return f"< {name}"
