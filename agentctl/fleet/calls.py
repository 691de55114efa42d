"""A function call that can travel to a host. Both ends run the same build of agentctl.

The function stands at the top of its module and prints nothing. It gets the host's `paths` and, if it
has that parameter, the name of the `host`. Its other arguments and its result go as JSON on SSH's
stdin and stdout, and are rebuilt from its annotations.
"""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar, cast, get_type_hints

from agentctl.base.paths import Paths

T = TypeVar("T")


class Call(NamedTuple):
    """A function as `module:name`, and each of its arguments as JSON."""

    function: str
    arguments: dict[str, str]


def _to_json(value: object) -> str:
    import msgspec
    from pydantic_core import to_jsonable_python

    return msgspec.json.encode(value, enc_hook=to_jsonable_python).decode()


def _from_json(text: str, function: Callable[..., object], name: str) -> Any:
    import msgspec
    from pydantic import TypeAdapter

    kind = get_type_hints(function)[name]
    return msgspec.json.decode(
        text, type=kind, dec_hook=lambda t, value: TypeAdapter(t).validate_python(value)
    )


def invoke(function: Callable[..., T], paths: Paths, host: str, arguments: Mapping[str, object]) -> T:
    named = {"host": host} if "host" in inspect.signature(function).parameters else {}
    return function(paths, **named, **arguments)


def encode(function: Callable[..., object], arguments: Mapping[str, object]) -> Call:
    encoded = {name: _to_json(value) for name, value in arguments.items()}
    return Call(f"{function.__module__}:{function.__name__}", encoded)


def answer(call: Call, paths: Paths, host: str) -> str:
    function = pkgutil.resolve_name(call.function)
    arguments = {name: _from_json(text, function, name) for name, text in call.arguments.items()}
    return _to_json(invoke(function, paths, host, arguments))


def decode_answer(function: Callable[..., T], text: str) -> T:
    return cast(T, _from_json(text, function, "return"))
