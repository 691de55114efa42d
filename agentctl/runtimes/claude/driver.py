"""Drives Claude Code through its stream-json input and output."""

import uuid

from agentctl.redact.journal import Record
from agentctl.runtimes.child import Child, TurnResult
from agentctl.runtimes.transcripts import error_sentence, result_entry


class ClaudeChild(Child):
    """A Claude Code process in stream-json mode."""

    _turn = ""

    def abort(self) -> None:
        self._control("interrupt")

    def _greet(self) -> None:
        self._control("initialize")

    def _control(self, subtype: str) -> None:
        self._write({"type": "control_request", "request_id": subtype, "request": {"subtype": subtype}})

    def _prompt(self, text: str) -> None:
        self._turn = str(uuid.uuid4())
        self._write({"type": "user", "uuid": self._turn, "message": {"role": "user", "content": text}})

    def _receive(self, record: Record) -> None:
        if record.get("parent_tool_use_id"):  # a delegated task, which reports in its tool result
            return
        match record:
            case {"type": "control_response", "response": {"request_id": "initialize", "subtype": "success"}}:
                self._ready.set()
            case {"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": text}}}:
                self._emit({"type": "text", "text": text})
            case {"type": "system", "subtype": "api_retry", "attempt": attempt, "max_retries": limit}:
                status = record.get("error_status")
                error = f"HTTP {status}." if status else "No answer."
                self._emit({"type": "retry", "attempt": attempt, "limit": limit, "error": error})
            case {"type": "assistant", "error": str()}:
                pass  # a failed request in the guise of a reply; the turn's result has the same words
            case {"type": "assistant" | "user", "message": {"content": list(parts)}}:
                for part in parts:
                    self._receive_part(record["type"], part)
            case {"type": "result"}:
                self._receive_result(record)

    def _receive_part(self, role: str, part: Record) -> None:
        match part:
            case {"type": "text", "text": text} if role == "assistant":
                self._emit({"type": "message_end", "text": text})
            case {"type": "tool_use", "id": call, "name": name}:
                self._emit({"type": "tool_call", "id": call, "name": name, "input": part.get("input")})
            case {"type": "tool_result", "tool_use_id": call}:
                self._emit(result_entry(call, part.get("content"), part.get("is_error")))

    def _receive_result(self, result: Record) -> None:
        # A background task that ends starts a turn of its own, which has an origin and answers no prompt.
        if "origin" in result and self._turn not in result.get("user_message_uuids", ()):
            return
        text = result.get("result") or "; ".join(result.get("errors", ()))
        failed = result.get("is_error")
        self._finish(
            TurnResult("", error_sentence(text or result["subtype"])) if failed else TurnResult(text)
        )
