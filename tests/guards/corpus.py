"""The verdict cases, for the tests and the benchmark."""

import random
import string
from pathlib import Path

import yaml


def github_token():
    return "ghp_" + "".join(random.choices(string.ascii_letters + string.digits, k=36))


KEY = github_token()


def load():
    """Each case's id, its expected outcome, and the case in full form."""
    for path in sorted(Path(__file__).with_name("cases").glob("*.yaml")):
        for outcome, cases in yaml.safe_load(path.read_text().replace("<KEY>", KEY)).items():
            for number, case in enumerate(cases, 1):
                case = {"command": case} if isinstance(case, str) else case
                call = {"tool": "bash", "input": {"command": case.get("command")}}
                yield f"{path.stem}-{outcome}-{number}", outcome, call | case
