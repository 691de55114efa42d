"""`shim.py GATEWAY CLIENT ARGUMENT...` asks the run's launcher how to start the client, and becomes it.

It runs as a script with only the standard library, so that it starts quickly.
"""

import json
import os
import signal
import sys
from http.client import HTTPConnection


def main(gateway: str, *command: str) -> None:
    # JSON inside a JSON string, since arguments and variables need not be UTF-8.
    body = json.dumps({"launch": json.dumps([command, dict(os.environ), os.getcwd()])})  # noqa: PTH109
    connection = HTTPConnection(gateway.removeprefix("http://"))
    try:
        connection.request(
            "POST", "/_agentctl/launch", body, {"x-agentctl-token": os.environ["AGENTCTL_TOKEN"]}
        )
        reply = json.loads(json.load(connection.getresponse()))
    except (OSError, KeyError, TypeError):
        sys.exit(f"agentctl: {command[0]} cannot reach the gateway; keep the variables that `wrap` set")
    if "error" in reply:
        sys.exit(f"agentctl: {reply['error']}")
    arguments, env = reply["launch"]
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, which a program would inherit
        signal.signal(number, signal.SIG_DFL)
    os.execve(arguments[0], arguments, env)


if __name__ == "__main__":
    main(*sys.argv[1:])
