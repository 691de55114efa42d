"""The JSON Schema of `agents.yaml`, for editors."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from agentctl.ledger.schema.fields import Section
from agentctl.ledger.schema.ledger import Ledger
from agentctl.ledger.schema.providers import BUILT_IN


def _descriptions(section: type[Section]) -> Iterator[tuple[str, str]]:
    """The docstring under each key. pydantic could read them, but would at the start of every command."""
    (definition,) = (
        node for node in ast.parse(inspect.getsource(section)).body if isinstance(node, ast.ClassDef)
    )
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=key)), ast.Expr(value=ast.Constant(value=str(text))):
                yield key, inspect.cleandoc(text)


def _describe(schema: dict[str, Any]) -> None:
    objects = {**schema["$defs"], Ledger.__name__: schema}
    for section in Section.__subclasses__():
        if section.__name__ in objects:
            for key, text in _descriptions(section):
                objects[section.__name__]["properties"][key]["description"] = text


def _keyed_by_pattern(node: Any) -> list[dict[str, Any]]:
    if not isinstance(node, dict):
        return []
    inside = [found for value in node.values() for found in _keyed_by_pattern(value)]
    return [node, *inside] if "patternProperties" in node else inside


def json_schema() -> dict[str, Any]:
    schema = Ledger.model_json_schema()
    _describe(schema)
    # An entry for a built-in provider gives only the keys that it changes.
    required = schema["$defs"]["Provider"].pop("required")
    others = {"properties": dict.fromkeys(BUILT_IN, True), "additionalProperties": {"required": required}}
    schema["properties"]["providers"]["allOf"] = [others]
    # pydantic lets through any name that does not match.
    for keyed in _keyed_by_pattern(schema):
        keyed["additionalProperties"] = False
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
