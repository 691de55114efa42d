"""A thread that a provider keeps holds one session's placeholders, so it stays with that session."""

from collections.abc import Callable
from functools import partial

from agentctl.gateway.nodes import dig
from agentctl.gateway.refusal import Refusal
from agentctl.gateway.request import Request
from agentctl.redact.session import Session
from agentctl.redact.sessions import Sessions


def session_for(request: Request, sessions: Sessions, named: Session) -> Session:
    """The session whose thread `request` continues, or else the one that its client `named`."""
    body = request.body
    previous = body.get("previous_response_id") or dig(body, "thread", "previous_message_id")
    thread = previous or dig(body, "conversation", "id") or body.get("conversation")
    if not thread or not request.codec.converses:
        return named
    if (owner := sessions.threads.owner(str(thread))) is None:
        if previous:  # it may hold placeholders of which there is no record here
            named.number_apart()
        sessions.threads.note(str(thread), named)
        return named
    session = sessions.get(owner.session)
    with session.editing():
        if len(session.map.lost) > owner.lost:
            raise Refusal(
                410,
                f"this request continues a thread of session {session.name}, whose identity map has expired, "
                "been deleted or been damaged, so its placeholders cannot be restored; begin a new thread; "
                "nothing was sent",
            )
    if named is session or not session.map.values.items() <= named.map.values.items():
        return session
    # As in a fork, each of the thread's placeholders has the same value in this session.
    sessions.threads.note(str(thread), named)
    return named


def noting_replies(request: Request, sessions: Sessions, session: Session) -> Callable[[str], None] | None:
    """What is told the id of the reply, if the provider will let a later request continue from that."""
    is_kept = (
        request.body.get("store") is not False
        if request.codec.messages == "input"
        else "thread" in request.body
    )
    return partial(sessions.threads.note, session=session) if is_kept else None
