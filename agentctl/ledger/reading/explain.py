"""pydantic's errors in the ledger's words."""

from typing import Any, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from agentctl.ledger.reading.faults import Fault, Key, did_you_mean

_KEYS = ("this must hold keys with values", "write them as `key: value`, indented on the lines below")
_LIST = ("this must be a list", "write it as [first, second]")
_SWITCH = ("this must be true or false", "write one of the two")
_WORDS = {
    "model_type": _KEYS,
    "dict_type": _KEYS,
    "tuple_type": _LIST,
    "list_type": _LIST,
    "frozen_set_type": _LIST,
    "bool_type": _SWITCH,
    "bool_parsing": _SWITCH,
    "string_type": ("this must be one piece of text", 'put it in quotes; empty text is ""'),
    "int_parsing": ("this must be a whole number", "write digits only"),
    "missing": ("this key is missing", "add it"),
}


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


def _keys_at(model: type[BaseModel], key: Key) -> list[str]:
    """The keys that the section at `key` takes."""
    steps = iter(key)
    for step in steps:
        field = model.model_fields.get(str(step))
        if field and (inner := _section_in(field.annotation)):
            if field.annotation != inner and field.annotation != inner | None:
                next(steps, None)  # The entry's own name or position.
            model = inner
    return list(model.model_fields)


def explain(model: type[BaseModel], error: ErrorDetails) -> Fault:
    key = tuple(step for step in error["loc"] if step != "[key]")
    kind, context = error["type"], error.get("ctx", {})
    if kind == "refused":
        return Fault(key, context["cause"], context["fix"])
    if kind == "extra_forbidden":
        known = _keys_at(model, key[:-1])
        fix = did_you_mean(str(key[-1]), known, f"take it out; the keys here are {', '.join(known)}")
        return Fault(key, "unknown key", fix)
    if kind == "literal_error":
        return Fault(key, f"{error['input']!r:.60} is not a choice here", f"write {context['expected']}")
    general = (error["msg"].removeprefix("Value error, "), "change the value")
    return Fault(key, *_WORDS.get(kind, general))
