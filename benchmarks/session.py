"""All the time that is added to a coding session of 40 tool calls, beside LiteLLM with Presidio.

The system prompt and the tools are those that Claude Code sends, in the chat format that both proxies filter.
"""

import json
import random
import subprocess
import tempfile
from collections.abc import Iterator

from benchmarks import litellm_peer, samples
from benchmarks.reading import Wrap, isolated, post
from benchmarks.report import Row, show
from tests.support.provider import StandIn, texts
from tests.support.replies import Reply
from tests.support.scratch import KEY, Scratch

CALLS = 40
_PEER_STEP = 10
"""LiteLLM keeps nothing between requests and takes seconds for each, so one in this many is timed."""


def _claude_codes_request(scratch, provider):
    env = scratch.env | {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_API_KEY": KEY}
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    subprocess.run(["claude", "-p", "hello"], env=env, cwd=scratch.work, check=True, **quiet)
    return max(provider.seen, key=lambda seen: len(seen.raw)).body


def _steps():
    """Tool calls and their results: mostly files read, edits and commands."""
    draw = random.Random()
    kinds = (
        lambda: ("Read", {"file_path": "src/app.py"}, samples.source(draw.choice((3000, 5000, 8000)))),
        lambda: (
            "Edit",
            {"file_path": "src/app.py", "new_string": samples.source(300)},
            "The file is updated.",
        ),
        lambda: ("Grep", {"pattern": "retry"}, samples.source(1500)),
        lambda: (
            "Bash",
            {"command": "pytest -q"},
            f"....\n{draw.randrange(99)} passed in {draw.random():.2f}s",
        ),
    )
    special = {
        6: lambda: ("Read", {"file_path": "README.md"}, samples.prose(5000)),
        22: lambda: ("Bash", {"command": "head -20 customers.csv"}, samples.customers(19)),
    }
    return [special.get(number, kinds[number % len(kinds)])() for number in range(CALLS)]


def _requests(first):
    tools = [
        {
            "type": "function",
            "function": {"name": t["name"], "description": t["description"], "parameters": t["input_schema"]},
        }
        for t in first["tools"]
    ]
    messages = [
        {"role": "system", "content": "\n\n".join(texts(first["system"]))},
        {"role": "user", "content": f"Fix the retry logic. {samples.sentence()}"},
    ]
    yield {"model": "m", "tools": tools, "messages": [*messages]}
    for number, (name, arguments, result) in enumerate(_steps()):
        call = {
            "id": f"c{number}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        messages.append({"role": "assistant", "content": f"Step {number} is next.", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        yield {"model": "m", "tools": tools, "messages": [*messages]}


def _added_by_peer(scratch, installed, provider, requests):
    direct = provider.base_url("openai")
    guarded = litellm_peer.start_guarded(scratch, installed, direct)
    post(
        guarded,
        litellm_peer.KEY,
        {"model": "m", "messages": [{"role": "user", "content": samples.sentence()}]},
    )
    assert b"-post.ch" not in provider.seen[-1].raw, "Presidio did not filter"
    timed = requests[::_PEER_STEP]
    added = sum(post(guarded, litellm_peer.KEY, body) - post(direct, "none", body) for body in timed)
    return added / len(timed) * len(requests)


def run() -> Iterator[Row]:
    installed = litellm_peer.install()
    samples.prose(1)  # fetches the packages, while there is a network
    with isolated() as stack:
        provider = stack.enter_context(StandIn())
        provider.default = lambda seen: Reply("Done")
        scratch = stack.enter_context(Scratch(stack.enter_context(tempfile.TemporaryDirectory())))
        requests = list(_requests(_claude_codes_request(scratch, provider)))
        theirs = _added_by_peer(scratch, installed, provider, requests) / 1000
    for mode in ("local-js", "local"):
        with isolated() as stack:
            times = list(map(Wrap(stack, mode).send, requests))
        yield Row(
            f"a session of {CALLS} tool calls, `--{mode}`",
            sum(times) / 1000,
            "s",
            theirs,
            "LiteLLM with Presidio",
        )
        yield Row("of that, the first request", times[0] / 1000, "s")


if __name__ == "__main__":
    show(run())
