"""Read and check `agents.yaml`."""

from pathlib import Path

import yaml

from agentctl.ledger.schema import Ledger


def parse(text: str) -> Ledger:
    return Ledger.model_validate(yaml.load(text, yaml.CBaseLoader))


def load(folder: Path) -> Ledger:
    return parse((folder / "agents.yaml").read_bytes().decode("utf-8-sig"))
