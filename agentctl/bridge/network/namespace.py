"""A network namespace that has only loopback, made without any privilege."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from agentctl.base.errors import AgentctlError
from agentctl.bridge.network import maker


class Namespace:
    """Where an agent's runtimes and tools run. The bridge stays outside, and listens inside."""

    def __init__(self, ports: Sequence[int], kept: Sequence[str]) -> None:
        """Port 0 is any. `kept` are the folders that stay in view even if they lie under /run."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [sys.executable, "-IS", maker.__file__, json.dumps({"ports": ports, "kept": kept})]
            done = subprocess.run(
                command, stdin=theirs.fileno(), stderr=subprocess.PIPE, text=True, env={}, check=False
            )
            if done.returncode:
                raise AgentctlError(
                    "this host cannot close the agent's network, so the agent does not start",
                    cause=f"its namespaces could not be made ({done.stderr.strip()[-200:]})",
                    next_step="allow unprivileged user namespaces (the sysctls user.max_user_namespaces and "
                    "kernel.apparmor_restrict_unprivileged_userns), or give the agent `network: open`",
                )
            count = len(maker.NAMESPACES)
            _, descriptors, _, _ = socket.recv_fds(ours, 1, count + len(ports))
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        self._descriptors = descriptors[:count]
        self.listeners = [socket.socket(fileno=descriptor) for descriptor in descriptors[count:]]
        """On the namespace's loopback, one for each of `ports`."""

    def enter(self) -> None:
        """Run in a child before it starts its program. There is no way back."""
        folder = Path.cwd()  # entering a mount namespace moves a process to its root
        for descriptor, kind in zip(self._descriptors, maker.NAMESPACES.values(), strict=True):
            maker.call("setns", descriptor, kind)
        os.chdir(folder)

    def close(self) -> None:
        for listener in self.listeners:
            listener.close()
        for descriptor in self._descriptors:
            os.close(descriptor)
