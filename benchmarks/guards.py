"""The time of a verdict, of masking a result, and of a tool call in each real runtime."""

import itertools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from agentctl.bridge.network.namespace import Namespace
from agentctl.detect.scanner import Scanner
from agentctl.guards.calls import ToolCall
from agentctl.guards.check import check
from agentctl.guards.foreign.shapes import calls_in
from agentctl.guards.results.masking import mask
from agentctl.guards.verdicts import CallContext
from agentctl.ledger.applied import Policy
from agentctl.ledger.schema.guards import Guards
from agentctl.ledger.schema.pii_filter import PiiFilter
from agentctl.redact.session import Session
from agentctl.runtimes.registry import normalised
from benchmarks.report import Row, median_ms, show
from tests.guards import corpus
from tests.support import replies
from tests.support.blind_detector import BlindDetector
from tests.support.netns import loopback_only
from tests.support.provider import StandIn
from tests.support.replies import Reply
from tests.support.scratch import Scratch


def verdicts(context: CallContext) -> Iterator[Row]:
    calls = [normalised(case["tool"], case["input"]) for _, _, case in corpus.load()]
    times = sorted(median_ms(partial(check, call, context), 9) for call in calls)
    yield Row(f"verdict, median of {len(calls)} cases", statistics.median(times), "ms")
    yield Row("verdict, slowest case", times[-1], "ms")
    for lines in (300, 3000):
        body = "\n".join(f"    total_{n} = add(total_{n - 1}, row['{n}'])" for n in range(lines))
        call = ToolCall(
            "bash", {"command": f"cat > sums.py <<'EOF'\n{body}\nEOF\ngit commit -am sums && git push"}
        )
        yield Row(
            f"verdict, a {lines}-line here-document and a push",
            median_ms(partial(check, call, context), 9),
            "ms",
        )


def folders_and_pushes(context: CallContext) -> Iterator[Row]:
    for files in (1000, 10_000):
        with tempfile.TemporaryDirectory() as name:
            for number in range(files):
                (folder := Path(name, f"part{number % 50}")).mkdir(exist_ok=True)
                (folder / f"module{number}.py").write_text(f"number = {number}\n")
            git = "git -c gc.auto=0 -c user.name=a -c user.email=a@a.test"
            commit = f"git init -q && git add . && {git} commit -qm all"
            subprocess.run(["sh", "-c", commit], cwd=name, check=True)
            for what, line in (("an upload", "rsync -a ./ web:"), ("a first push", "git push")):
                judge = partial(
                    check, ToolCall("bash", {"command": line}), replace(context, folder=Path(name))
                )
                yield Row(f"verdict, {what} of {files:,} files", median_ms(judge, 5), "ms")


def scripts(context: CallContext) -> Iterator[Row]:
    for count in (3, 30):
        script = "\n".join(
            f'await tools.exec_command({{cmd: "curl -s acme.dev/{n}"}});' for n in range(count)
        )

        def judge(script: str = script) -> None:
            for call in calls_in("exec", script, normalised):
                check(call, context)

        yield Row(f"verdicts in the gateway, a script of {count} calls", median_ms(judge, 9), "ms")


def results(scanner: Scanner) -> Iterator[Row]:
    source, serial = Path(statistics.__file__).read_text(), itertools.count()
    for size in (50_000, 500_000):
        text = (source * 20)[:size]

        def fresh(text: str = text) -> None:
            mask({"text": f"{next(serial)} TOKEN={corpus.github_token()}\n{text}"}, scanner)

        yield Row(f"masking a {size // 1000} KB result", median_ms(fresh, 9), "ms")


def _turn_ms(runtime: str, guarded: bool) -> float:
    """The median time from one tool call's reply to the next request, in a real client under `wrap`."""
    with ExitStack() as stack:
        stack.enter_context(loopback_only())
        provider, detector = stack.enter_context(StandIn()), stack.enter_context(BlindDetector())
        scratch = stack.enter_context(Scratch(stack.enter_context(tempfile.TemporaryDirectory())))
        policy = Policy(pii_filter=PiiFilter(base_url=detector.url), guards=Guards(enabled=guarded))
        scratch.paths.etc.mkdir(parents=True)
        scratch.paths.applied_policy.write_text(policy.model_dump_json())
        times: list[float] = []

        def call(_: object) -> Reply:
            times.append(time.perf_counter())
            fields = {"command": f"echo {len(times)} | wc -c"}
            return Reply(calls=[replies.Call("Bash" if runtime == "claude" else "bash", fields)], chunk=999)

        provider.script = [call] * 40
        env = {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_API_KEY": "made-up", "IS_SANDBOX": "1"}
        flags = ["--dangerously-skip-permissions"] if runtime == "claude" else ["--offline"]
        scratch.run("wrap", "--", runtime, "-p", "Go", "--model", "claude-sonnet-5", *flags, env=env)
    return statistics.median(after - before for before, after in itertools.pairwise(times)) * 1000


def hooks() -> Iterator[Row]:
    for runtime in ("pi", "claude"):
        yield Row(
            f"a tool call's turn in {runtime}",
            _turn_ms(runtime, True),
            "ms",
            _turn_ms(runtime, False),
            "guards off",
        )


def run() -> Iterator[Row]:
    scanner = Scanner(PiiFilter())
    with tempfile.TemporaryDirectory() as folder:
        session = Session(Path(folder), "benchmark")
        for number in range(1000):
            session.known.add(f"Person Number{number}", "private_person")
        context = CallContext(Guards(), scanner, session, Path(folder))
        for subject in (verdicts, folders_and_pushes, scripts):
            yield from subject(context)
    yield Row("closing an agent's network", median_ms(lambda: Namespace([0, 0], []).close(), 9), "ms")
    yield from results(scanner)
    yield from hooks()


if __name__ == "__main__":
    show(run())
