"""`shim.py GATEWAY CLIENT ARGUMENT...` asks the run's launcher how to start the client, and becomes it.

It runs as a script and imports little, not even `http.client`, so that it starts quickly.
"""

import json
import os
import signal
import socket
import sys


def main(gateway: str, *command: str) -> None:
    # JSON inside a JSON string, since arguments and variables need not be UTF-8.
    body = json.dumps({"launch": json.dumps([command, dict(os.environ), os.getcwd()])})  # noqa: PTH109
    head = f"x-agentctl-token: {os.environ.get('AGENTCTL_TOKEN')}\r\ncontent-length: {len(body)}"
    try:
        with socket.socket() as connection, connection.makefile("rb") as answer:
            connection.connect(("127.0.0.1", int(gateway.rpartition(":")[2])))
            connection.sendall(f"POST /_agentctl/launch HTTP/1.0\r\n{head}\r\n\r\n{body}".encode())
            reply = json.loads(json.loads(answer.read().partition(b"\r\n\r\n")[2]))
    except (OSError, ValueError, TypeError):
        sys.exit(f"agentctl: {command[0]} cannot reach the gateway; keep the variables that `wrap` set")
    if "error" in reply:
        sys.exit(f"agentctl: {reply['error']}")
    arguments, env = reply["launch"]
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, which a program would inherit
        signal.signal(number, signal.SIG_DFL)
    os.execve(arguments[0], arguments, env)


if __name__ == "__main__":
    main(*sys.argv[1:])
