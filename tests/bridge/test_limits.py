"""Limits, time-outs and failed turns, with the real runtimes."""

import asyncio
import json
import subprocess

import pytest

from tests.support.replies import Call, Reply

pytestmark = pytest.mark.runtime


def audit(scratch, kind):
    return json.loads(scratch.run("audit", "--event", kind, "--json").stdout)


def failed_send(scratch, *words):
    done = scratch.run("agent", "send", "ada", "--json", *words, check=False)
    assert done.returncode == 1, done.stdout
    return json.loads(done.stdout), done.stderr


@pytest.mark.parametrize("runtime", ["pi", "claude"])
def test_a_timeout_and_a_token_limit_each_end_a_turn(scratch, provider, runtime):
    async def hang(request):
        await asyncio.sleep(600)

    scratch.set_up(provider.url, runtime=runtime, mode=())
    with scratch.paths.ledger_file.open("a") as ledger:
        ledger.write("defaults:\n  limits: {tokens_per_day: 5000}\n")
    scratch.run("apply")
    bridge = scratch.start_agent(stderr=subprocess.PIPE, text=True)
    result = json.loads(scratch.send("Hello", "--json"))
    assert (result["reply"][-5:], result["error"], result["tokens"]["output"]) == ("Hello", None, 5)

    provider.script.append(hang)
    result, said = failed_send(scratch, "Wait", "--timeout", "2")
    assert result["cause"] == "timeout" and "timeout of 2 s" in said

    tool = "bash" if runtime == "pi" else "Bash"
    provider.script.clear()
    provider.default = lambda seen: Reply(calls=[Call(tool, {"command": "true"})], input_tokens=20_000)
    result, said = failed_send(scratch, "Loop")
    assert result["cause"] == "tokens_per_day" and "00:00 UTC" in said
    (agent,) = json.loads(scratch.run("status", "--json").stdout)["agents"]
    assert agent["usage"]["reached"] == "tokens_per_day"
    assert agent["usage"]["requests_today"] == len(provider.seen) == len(audit(scratch, "request"))
    assert "of 5,000" in scratch.run("status").stdout

    assert [event["cause"] for event in audit(scratch, "failed_turn")] == ["timeout", "tokens_per_day"]
    scratch.stop(bridge)
    assert "session main: a turn failed" in bridge.stderr.read()


def test_a_send_fails_when_its_message_is_withheld(scratch, provider, detector):
    scratch.set_up(provider.url, mode=(detector.url,))
    scratch.run("apply")
    scratch.start_agent()
    scratch.send("Hello")
    detector.failing = True
    result, said = failed_send(scratch, "Write to mira@tolland-post.ch")
    assert (result["cause"], result["withheld"]) == ("withheld", "overload")
    assert "the model did not see it" in said
