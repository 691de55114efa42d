"""All that the web process can ask of the op-relay.

A request is one `Envelope` on a line. The answer is one `Head` on a line, then JSON until the
connection closes: a single value or, for `Watch`, an event on each line.
"""

from typing import Annotated, Literal

import msgspec

from agentctl.base.errors import AgentctlError

MAX_REQUEST = 4 << 20
MAX_ANSWER = 32 << 20
MAX_RECORDS = 5000
MAX_TRIAL = 100_000
"""Characters in a text that is tried."""

SessionName = Annotated[str, msgspec.Meta(max_length=128)]


class Refused(AgentctlError):
    def __init__(self, status: int, message: str) -> None:
        """`status` is HTTP's."""
        super().__init__(message)
        self.status = status


class Op(msgspec.Struct, tag_field="op", tag=str.lower, forbid_unknown_fields=True):
    pass


class SignIn(Op):
    """Trades the token of a link for that of a cookie."""


class Check(Op):
    """Does nothing, and is refused like any other where nobody is signed in."""


class SignOut(Op):
    pass


class Agents(Op):
    pass


class Watch(Op):
    pass


class Hosts(Op):
    fleet: bool = False
    """Ask every host over SSH, and not only this one."""


class Activity(Op):
    period: Literal["hour", "day", "week", "month"] = "day"


class Try(Op):
    text: Annotated[str, msgspec.Meta(max_length=MAX_TRIAL)]


class AgentOp(Op):
    """Refused unless the operator is allowed that agent."""

    agent: Annotated[str, msgspec.Meta(max_length=64)]


class Log(AgentOp):
    session: SessionName = ""
    limit: Annotated[int, msgspec.Meta(ge=1)] = MAX_RECORDS


class Sessions(AgentOp):
    pass


class History(AgentOp):
    session: SessionName


class Send(AgentOp):
    session: SessionName
    text: str


class Abort(AgentOp):
    session: SessionName


class Answer(AgentOp):
    id: str
    answer: str | None


Request = (
    SignIn
    | Check
    | SignOut
    | Agents
    | Watch
    | Hosts
    | Activity
    | Try
    | Log
    | Sessions
    | History
    | Send
    | Abort
    | Answer
)


class Envelope(msgspec.Struct):
    token: str
    uid: int
    """The Unix user at the browser's end of the connection."""
    request: Request


class Head(msgspec.Struct):
    status: int = 200
    error: str = ""
