"""One pass over a text that says which of many searches are worth making."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Generic, TypeVar

import re2

from agentctl.base import re2_patterns

_T = TypeVar("_T")


class Triggers(Generic[_T]):
    """Items, each with an RE2 pattern without which a text is of no use to it."""

    def __init__(self, items: Iterable[tuple[str, _T]]) -> None:
        by_trigger = defaultdict(list)
        for trigger, item in items:
            by_trigger[trigger].append(item)
        self._triggers, self._items = list(by_trigger), list(by_trigger.values())

    @cached_property
    def _automaton(self) -> Any:
        automaton = re2.Set.SearchSet(re2_patterns.options())
        # A set that fails answers as if nothing matched, so a last pattern always matches.
        for trigger in (*self._triggers, "^"):
            automaton.Add(trigger)
        automaton.Compile()
        return automaton

    def triggered(self, data: bytes) -> list[_T]:
        hits = self._automaton.Match(data) or range(len(self._items))
        return [item for hit in sorted(hits) if hit < len(self._items) for item in self._items[hit]]
