"""What pi and Claude Code need under `wrap`, whether it starts them or a script does."""

import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from agentctl.gateway.server import Grant
from agentctl.gateway.upstream import Upstream
from agentctl.runtimes.claude import launch as claude_launch
from agentctl.runtimes.pi import launch as pi_launch
from agentctl.stack.setup import GatewayStack
from agentctl.wrap.upstreams import ChosenProvider, vendor_of, with_claude_credentials

_SHIMS = {
    "pi": """#!/bin/sh
case "${{1-}}" in install | remove | uninstall | update | list | config | auth | mcp) exec {real} "$@" ;; esac
exec {real} {arguments} "$@"
""",
    "claude": """#!/bin/sh
for word in "$@"; do
    case "$word" in --bare | --safe-mode | --settings | --settings=*)
        echo "agentctl: ${{word%%=*}} would take the guards' hooks from a claude that a script starts" >&2
        exit 2
    esac
done
exec {real} {arguments} "$@"
""",
}
"""First on PATH, these bring the extension and the hooks to a client that a script starts."""
_UNKNOWN_TO_PI = ("tinfoil", "nearai", "venice", "privateer", "ollama")


class Clients:
    def __init__(
        self, front: GatewayStack, grant: Grant, upstreams: Mapping[str, Upstream], shims: Path
    ) -> None:
        self._front, self._grant, self._upstreams, self._shims = front, grant, upstreams, shims

    def prepare(
        self,
        command: Sequence[str],
        chosen: Sequence[ChosenProvider],
        env: dict[str, str],
        own: Mapping[str, str],
    ) -> tuple[list[str], dict[str, str]]:
        """The command and its environment. `env` is any child's, and `own` is that of `wrap`."""
        (program, *arguments), name = command, Path(command[0]).name
        folder, base_url = str(Path.cwd()), env["ANTHROPIC_BASE_URL"]
        claude = claude_launch.launch(self._front, self._grant, folder, base_url)
        env = env | claude.env
        if self._front.claude and (real := shutil.which("claude")):
            self._shim("claude", real, claude.arguments)
        if name == "claude":
            claude = claude_launch.launch(self._front, self._grant, folder, base_url, arguments)
            env = with_claude_credentials(
                env | claude.env, own, self._upstreams["anthropic"], self._grant.token
            )
            program, arguments = shutil.which(program) or program, claude.arguments
        if real := shutil.which(program if name == "pi" else "pi"):
            pi = pi_launch.launch(self._front, self._grant, *self._ledger_model(command, chosen))
            shim, env = self._shim("pi", real, pi.arguments), env | pi.env
            program = shim if name == "pi" else program
        return [program, *arguments], env | {"PATH": f"{self._shims}:{env.get('PATH', os.defpath)}"}

    def _shim(self, name: str, real: str, arguments: Sequence[str]) -> str:
        path = self._shims / name
        path.write_text(
            _SHIMS[name].format(real=shlex.quote(str(Path(real).absolute())), arguments=shlex.join(arguments))
        )
        path.chmod(0o700)
        return str(path)

    def _ledger_model(
        self, command: Sequence[str], chosen: Sequence[ChosenProvider]
    ) -> tuple[Upstream | None, str | None]:
        """For `pi --model PROVIDER/MODEL`, where PROVIDER is the ledger's, or built in here and not in pi."""
        named = next((value for flag, value in pairwise(command) if flag == "--model"), "")
        name, _, model = named.partition("/")
        if name in _UNKNOWN_TO_PI and name in self._upstreams:
            return self._upstreams[name], model
        provider = next((each.provider for each in chosen if each.name == name), None)
        return (self._upstreams[vendor_of(provider)], model) if provider else (None, None)
