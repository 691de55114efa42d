"""The cases of `../shared/eval`, in each mode, through `scan`, the gateway and the guards' masking."""

import json
import re
import urllib.request

import pytest

from agentctl.detect.scanner import Scanner
from agentctl.guards.results.masking import mask
from agentctl.ledger.schema.pii_filter import PiiFilter
from benchmarks.processes import start_wrap
from tests.support.filtering import apply_filter
from tests.support.places import shared
from tests.support.provider import StandIn
from tests.support.scratch import Scratch

pytestmark = pytest.mark.model
PLACEHOLDER = re.compile(r"\[PII_[A-Z_]+_\d+\]")


def faults(case, extents):
    text, covered = case["text"], {at for start, end in extents for at in range(start, end)}

    def letters(part):
        places = (at for found in re.finditer(re.escape(part), text) for at in range(*found.span()))
        return {at for at in places if text[at].isalnum()}

    visible = [part for part in case["hide"] if not letters(part) <= covered]
    return [
        (case["id"], part) for part in visible + [part for part in case["keep"] if letters(part) & covered]
    ]


@pytest.fixture(scope="module", params=["local", "local-js"])
def mode(request, tmp_path_factory):
    """A root in that mode, and each of its cases with the spans that `scan` finds."""
    cases = map(json.loads, shared("eval/cases.jsonl").read_bytes().splitlines())
    cases = [case for case in cases if case.get("only", request.param) == request.param]
    with Scratch(tmp_path_factory.mktemp("cases")) as scratch:
        apply_filter(scratch, request.param)
        lines = "".join(json.dumps({"text": case["text"]}) + "\n" for case in cases)
        found = scratch.run("pii-filter", "scan", "--jsonl", stdin=lines).stdout.splitlines()
        yield scratch, [(case, json.loads(line)["spans"]) for case, line in zip(cases, found, strict=True)]


def test_scan(mode):
    assert [f for case, spans in mode[1] for f in faults(case, [(s["start"], s["end"]) for s in spans])] == []


def test_the_gateway(mode):
    scratch, scanned = mode
    found = []
    with StandIn() as provider:
        env = start_wrap(scratch, provider.url).env
        for case, _ in scanned:
            body = {"model": "m", "messages": [{"role": "user", "content": case["text"]}]}
            headers = {"authorization": f"Bearer {env['OPENAI_API_KEY']}", "session_id": case["id"]}
            headers["content-type"] = "application/json"
            url = f"{env['OPENAI_BASE_URL']}/chat/completions"
            reply = json.load(
                urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers))
            )
            assert reply["choices"][0]["message"]["content"] == f"You said: {case['text']}"
            kept = map(re.escape, PLACEHOLDER.split(provider.seen[-1].last_text))
            found += faults(case, re.fullmatch("(.+?)".join(kept), case["text"], re.DOTALL).regs[1:])
    assert found == []


def is_secret(span):
    """By any layer. A string that is only random may be anything."""
    return span["label"] == "secret" and span["rule"] != "RANDOM_TOKEN"


def test_the_guards_mask_every_credential_that_scan_hides(mode):
    scanner, found = Scanner(PiiFilter()), []
    for case, spans in mode[1]:
        secrets = [(span["start"], span["end"]) for span in spans if is_secret(span)]
        hide = [part for part in case["hide"] if not faults(case | {"hide": [part], "keep": []}, secrets)]
        masked = [span[:2] for change in mask(case["text"], scanner).changes for span in change.spans]
        found += faults(case | {"hide": hide}, masked)
    assert found == []
