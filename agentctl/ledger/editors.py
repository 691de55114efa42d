"""The JSON Schema of `agents.yaml`, for editors."""

from typing import Any

from agentctl.ledger.providers import BUILT_IN
from agentctl.ledger.schema import Ledger


def _keyed_by_pattern(node: Any) -> list[dict[str, Any]]:
    if not isinstance(node, dict):
        return []
    inside = [found for value in node.values() for found in _keyed_by_pattern(value)]
    return [node, *inside] if "patternProperties" in node else inside


def json_schema() -> dict[str, Any]:
    schema = Ledger.model_json_schema()
    # An entry for a built-in provider gives only the keys that it changes.
    required = schema["$defs"]["Provider"].pop("required")
    others = {"properties": dict.fromkeys(BUILT_IN, True), "additionalProperties": {"required": required}}
    schema["properties"]["providers"]["allOf"] = [others]
    # pydantic lets through any name that does not match.
    for keyed in _keyed_by_pattern(schema):
        keyed["additionalProperties"] = False
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
