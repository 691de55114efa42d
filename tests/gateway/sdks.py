"""The vendors' own SDKs behind one interface.

A conversation is a list of turns: a string from the user, a `Result`, a `File`, or an earlier `Answer`.
"""

import base64
import json
from dataclasses import dataclass, field

import anthropic
import openai
from google import genai

ERRORS = (anthropic.APIStatusError, openai.APIStatusError, genai.errors.APIError)


def status_of(error):
    return getattr(error, "status_code", None) or error.code


@dataclass
class Answer:
    text: str
    calls: list  # of (id, arguments)
    replay: list  # what the client would put into its history
    deltas: list = field(default_factory=list)


@dataclass
class Result:
    call: str
    text: str


@dataclass
class File:
    media_type: str
    content: bytes
    caption: str = "See the file."

    @property
    def data(self):
        return base64.b64encode(self.content).decode()

    @property
    def url(self):
        return f"data:{self.media_type};base64,{self.data}"

    @property
    def is_image(self):
        return self.media_type.startswith("image/")


class Sdk:
    def __init__(self, url, token, stream):
        self.url, self.token, self.stream = url, token, stream
        self.on_delta = lambda text: None

    async def ask(self, *turns, system=None, tool=None, session=None):
        """`tool` is a description and a schema."""
        messages = [
            m for turn in turns for m in (turn.replay if isinstance(turn, Answer) else [self.message(turn)])
        ]
        self.deltas = []
        answer = await self.request(
            messages, system, tool, {"x-agentctl-session": session} if session else {}
        )
        if self.stream:
            assert "".join(self.deltas) == answer.text
        return answer

    def heard(self, text):
        self.deltas.append(text)
        self.on_delta(text)


class Anthropic(Sdk):
    path = "/v1/messages"

    def message(self, turn):
        if isinstance(turn, Result):
            parts = [{"type": "text", "text": turn.text}]
            turn = [{"type": "tool_result", "tool_use_id": turn.call, "content": parts}]
        elif isinstance(turn, File):
            source = {"type": "base64", "media_type": turn.media_type, "data": turn.data}
            turn = [
                {"type": "image" if turn.is_image else "document", "source": source},
                {"type": "text", "text": turn.caption},
            ]
        return {"role": "user", "content": turn}

    def client(self):
        return anthropic.AsyncAnthropic(base_url=self.url, api_key=self.token, max_retries=0)

    async def request(self, messages, system, tool, headers):
        options = {"model": "m", "max_tokens": 9, "messages": messages, "extra_headers": headers}
        options |= {"system": system} if system else {}
        options |= (
            {"tools": [{"name": "run", "description": tool[0], "input_schema": tool[1]}]} if tool else {}
        )
        async with self.client() as client:
            if self.stream:
                async with client.messages.stream(**options) as stream:
                    async for text in stream.text_stream:
                        self.heard(text)
                    message = await stream.get_final_message()
            else:
                message = await client.messages.create(**options)
        blocks = [block.to_dict(exclude_none=True) for block in message.content]
        text = "".join(block.get("text", "") for block in blocks)
        calls = [(block["id"], block["input"]) for block in blocks if block["type"] == "tool_use"]
        return Answer(text, calls, [{"role": "assistant", "content": blocks}])

    async def count(self, text):
        async with self.client() as client:
            await client.messages.count_tokens(model="m", messages=[self.message(text)])

    async def list_models(self):
        async with self.client() as client:
            await client.models.list()


class OpenAI(Sdk):
    def client(self):
        return openai.AsyncOpenAI(base_url=self.url, api_key=self.token, max_retries=0)

    async def count(self, text):
        async with self.client() as client:
            await client.responses.input_tokens.count(model="m", input=text)

    async def list_models(self):
        async with self.client() as client:
            await client.models.list()


class Completions(OpenAI):
    path = "/chat/completions"

    def message(self, turn):
        if isinstance(turn, Result):
            return {
                "role": "tool",
                "tool_call_id": turn.call,
                "content": [{"type": "text", "text": turn.text}],
            }
        if isinstance(turn, File):
            image = {"type": "image_url", "image_url": {"url": turn.url}}
            file = {"type": "file", "file": {"filename": "a", "file_data": turn.url}}
            turn = [image if turn.is_image else file, {"type": "text", "text": turn.caption}]
        return {"role": "user", "content": turn}

    async def request(self, messages, system, tool, headers):
        messages = [{"role": "system", "content": system}] * bool(system) + messages
        options = {"model": "m", "messages": messages, "extra_headers": headers}
        if tool:
            function = {"name": "run", "description": tool[0], "parameters": tool[1], "strict": True}
            options["tools"] = [{"type": "function", "function": function}]
        async with self.client() as client:
            if self.stream:
                async with client.chat.completions.stream(**options) as stream:
                    async for event in stream:
                        if event.type == "content.delta":
                            self.heard(event.delta)
                    completion = await stream.get_final_completion()
            else:
                completion = await client.chat.completions.create(**options)
        message = completion.choices[0].message.to_dict(exclude_none=True)
        calls = [(c["id"], json.loads(c["function"]["arguments"])) for c in message.get("tool_calls", ())]
        return Answer(message.get("content", ""), calls, [message])


class Responses(OpenAI):
    path = "/responses"

    def message(self, turn):
        if isinstance(turn, Result):
            output = [{"type": "input_text", "text": turn.text}]
            return {"type": "function_call_output", "call_id": turn.call, "output": output}
        if isinstance(turn, File):
            image = {"type": "input_image", "image_url": turn.url}
            file = {"type": "input_file", "filename": "a", "file_data": turn.url}
            turn = [image if turn.is_image else file, {"type": "input_text", "text": turn.caption}]
        return {"role": "user", "content": turn}

    async def request(self, messages, system, tool, headers):
        options = {"model": "m", "input": messages, "extra_headers": headers}
        options |= {"instructions": system} if system else {}
        if tool:
            options["tools"] = [
                {"type": "function", "name": "run", "description": tool[0], "parameters": tool[1]}
            ]
        async with self.client() as client:
            response = await client.responses.create(**options, stream=self.stream)
            if self.stream:
                response = self.assemble(
                    [self.note(event) async for event in response if event.type != "keepalive"]
                )
        items = [item.to_dict(exclude_none=True) for item in response.output]
        calls = [(i["call_id"], json.loads(i["arguments"])) for i in items if i["type"] == "function_call"]
        return Answer(response.output_text, calls, items)

    def note(self, event):
        if event.type == "response.output_text.delta":
            self.heard(event.delta)
        return event

    def assemble(self, events):
        """The closing event, having checked that the deltas and each repeat agree with it."""
        response = events[-1].response
        assert [event.sequence_number for event in events] == list(range(len(events)))
        assert [e.item for e in events if e.type == "response.output_item.done"] == response.output
        for at, item in enumerate(response.output):
            own = [event for event in events if getattr(event, "output_index", None) == at]
            if item.type != "reasoning":
                whole = item.arguments if item.type == "function_call" else item.content[0].text
                done = next(n for n, event in enumerate(own) if event.type.endswith(".done"))
                assert "".join(e.delta for e in own[:done] if e.type.endswith(".delta")) == whole
                assert (getattr(own[done], "arguments", None) or own[done].text) == whole
        return response


class Google(Sdk):
    path = "/v1beta/models/m:generateContent"

    def message(self, turn):
        parts = [{"text": turn}]
        if isinstance(turn, Result):
            parts = [{"function_response": {"name": "run", "response": {"output": [turn.text]}}}]
        elif isinstance(turn, File):
            parts = [
                {"inline_data": {"mime_type": turn.media_type, "data": turn.content}},
                {"text": turn.caption},
            ]
        return {"role": "user", "parts": parts}

    def client(self):
        return genai.Client(api_key=self.token, http_options={"base_url": self.url}).aio

    async def request(self, messages, system, tool, headers):
        config = {"system_instruction": system, "http_options": {"headers": headers}}
        if tool:
            declaration = {"name": "run", "description": tool[0], "parameters_json_schema": tool[1]}
            config["tools"] = [{"function_declarations": [declaration]}]
        options, parts = {"model": "m", "contents": messages, "config": config}, []
        async with self.client() as client:
            if self.stream:
                async for chunk in await client.models.generate_content_stream(**options):
                    parts += chunk.parts
                    self.heard("".join(part.text or "" for part in chunk.parts if not part.thought))
            else:
                parts = (await client.models.generate_content(**options)).parts
        text = "".join(part.text or "" for part in parts if not part.thought)
        others = [part for part in parts if part.thought or part.text is None]
        calls = [("call", part.function_call.args) for part in others if part.function_call]
        return Answer(text, calls, [{"role": "model", "parts": [*others, *[{"text": text}] * bool(text)]}])

    async def count(self, text):
        async with self.client() as client:
            await client.models.count_tokens(model="m", contents=text)

    async def list_models(self):
        async with self.client() as client:
            await client.models.list()


SDKS = {
    "anthropic-messages": Anthropic,
    "openai-completions": Completions,
    "openai-responses": Responses,
    "google-generative-ai": Google,
}
