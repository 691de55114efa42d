"""The speed of the rules, the credentials, the entity list and the whole `--local-js` pipeline."""

import asyncio
import json
import random
import statistics
import string
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from agentctl.detect.entities.compiled import compile_source, is_current, patterns_of
from agentctl.detect.entities.search import Entities
from agentctl.detect.scanner import Scanner
from agentctl.gateway.codecs import CODECS
from agentctl.gateway.hooks import GatewayHooks
from agentctl.gateway.redactor import Redactor
from agentctl.gateway.request import Request
from agentctl.guards.credential_detector import CredentialDetector
from agentctl.ledger.schema.pii_filter import PiiFilter
from agentctl.redact.sessions import Sessions
from benchmarks.detector import document, sentence
from benchmarks.presidio_peer import presidio_command
from benchmarks.report import Row, median_ms, peer_python, show
from tests.support.filtering import apply_filter
from tests.support.scratch import Scratch

MEGA = 1_000_000
_DETECT_SECRETS = """
import sys, time
from detect_secrets import SecretsCollection
from detect_secrets.settings import default_settings
with default_settings():
    start = time.perf_counter()
    SecretsCollection().scan_file(sys.argv[1])
    print((time.perf_counter() - start) * 1000)
"""
_draw = random.Random()


def _letters(length):
    return "".join(_draw.choices(string.ascii_letters, k=length))


def conversation(size):
    """Messages of prose and of Python's own source, in a new order, with a credential in every fifth."""
    sources = list(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    messages = []
    while sum(map(len, messages)) < size:
        code = _draw.choice(sources).read_text(errors="replace")
        at = _draw.randrange(len(code))
        secret = _draw.choice([f"ghp_{_letters(36)}", f"DB_PASSWORD={_letters(12)}7"])
        messages += [document(600), code[at : at + 8000], f"\n{secret}\n" * (_draw.random() < 0.2)]
    return "\n".join(messages)[:size]


def _each_ms(action, texts):
    return statistics.median(median_ms(lambda text=text: action(text), 1) for text in texts)


async def _conversation_again(text):
    """A request with one more message, once parsed, through the gateway's redactor."""
    codec, parts = CODECS["openai-completions"][0], [text[at : at + 5000] for at in range(0, len(text), 5000)]
    with tempfile.TemporaryDirectory() as folder, closing(Sessions(Path(folder))) as sessions:
        redactor, times = (
            Redactor(CredentialDetector(PiiFilter()), sessions.verdicts, "pass", GatewayHooks()),
            [],
        )
        for _ in range(22):
            parts.append(sentence())
            body = json.dumps({"messages": [{"role": "user", "content": part} for part in parts]}).encode()
            request = Request.parse(codec, "/chat/completions", body)
            start = time.perf_counter()
            await redactor.redact(request, sessions.get("s"), "provider")
            times.append(time.perf_counter() - start)
    return statistics.median(times[1:]) * 1000


def _credentials():
    scanner, texts = Scanner(PiiFilter()), [conversation(MEGA) for _ in range(9)]
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
        Path(file.name).write_text(texts[0])
        python = peer_python("detect-secrets", "detect-secrets==1.5.0")
        peer = float(subprocess.check_output([python, "-c", _DETECT_SECRETS, file.name]))
    what = "credentials, 1,000,000 characters"
    yield Row(
        f"{what}, a process's first", _each_ms(scanner.credentials, texts[:1]), "ms", peer, "detect-secrets"
    )
    yield Row(what, _each_ms(scanner.credentials, texts[1:]), "ms", peer, "detect-secrets")
    yield Row(f"{what}, again with one new message", asyncio.run(_conversation_again(texts[0])), "ms")


def _rules():
    scanner = Scanner(PiiFilter())
    # RE2 builds its automata as it meets new text.
    inputs = {
        "a process's first seven conversations": [conversation(MEGA) for _ in range(7)],
        "later conversations": [conversation(MEGA) for _ in range(15)],
        "a conversation of 10 MB": [conversation(10 * MEGA)],
        "a table of 50,000 rows": [_table(50_000)],
        "nothing but IP addresses": ["1.1.1.7 " * (MEGA // 8)],
    }
    for name, texts in inputs.items():
        seconds = statistics.median(_processor_seconds(scanner.scan, text) for text in texts)
        yield Row(f"rules and credentials, {name}", len(texts[0]) / MEGA / seconds, "MB/s")


def _table(rows):
    people = ((_letters(6).title(), _letters(8).title(), _draw.randrange(10**9, 10**10)) for _ in range(rows))
    lines = (f"{first},{last},{first}@{last}.ch,{phone},Bern,7.25\n" for first, last, phone in people)
    return "first_name,last_name,email,phone,city,balance\n" + "".join(lines)


def _processor_seconds(action, text):
    began = time.thread_time()
    action(text)
    return time.thread_time() - began


def _entities():
    def name():
        return f"{_letters(7).title()} {_letters(9).title()}"

    entries = (
        f"  - name: {name()}\n    aliases: [{', '.join(name() for _ in range(1 + n % 2))}]\n"
        for n in range(100_000)
    )
    source = f"version: 1\nentities:\n{''.join(entries)}".encode()
    began = time.perf_counter()
    compiled = compile_source(source)
    yield Row("100,000 entities, YAML to `automaton.bin`", time.perf_counter() - began, "s")
    yield Row("100,000 entities, found unchanged", median_ms(lambda: is_current(source, compiled), 3), "ms")
    began = time.perf_counter()
    entities = Entities(patterns_of(compiled))
    yield Row("100,000 entities, loaded by an agent", time.perf_counter() - began, "s")
    yield Row(
        "100,000 entities, one sentence", _each_ms(entities.find, [sentence() for _ in range(999)]), "ms"
    )


def _asking(process):
    def ask(text):
        print(json.dumps({"text": text}), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["spans"]

    ask(document(17_000))
    return ask


def _pipeline():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as folder, Scratch(folder) as scratch:
        apply_filter(scratch, "local-js")
        ours = _asking(scratch.start("pii-filter", "scan", "--jsonl", **pipes))
        peer = _asking(scratch.enter_context(subprocess.Popen(presidio_command(), **pipes)))
        for name, make, repeats in (("17 KB", lambda: document(17_000), 9), ("one sentence", sentence, 50)):
            pairs = [
                (_each_ms(ours, [text]), _each_ms(peer, [text])) for text in (make() for _ in range(repeats))
            ]
            mine, theirs = map(statistics.median, zip(*pairs, strict=True))
            yield Row(
                f"whole pipeline, `--local-js`, {name}", mine, "ms", theirs, "Presidio, `en_core_web_lg`"
            )


def run() -> Iterable[Row]:
    for subject in (_credentials, _rules, _entities, _pipeline):
        yield from subject()


if __name__ == "__main__":
    show(run())
