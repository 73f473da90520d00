"""The client for Forjinn's prediction API."""

import base64
import json
import mimetypes
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import urllib3

from forjinn_spec import codec, coerce, limits
from forjinn_spec.agents.flowise import errors
from forjinn_spec.agents.flowise.canvas import read_graph
from forjinn_spec.agents.flowise.replies import Memory, read_reply
from forjinn_spec.agents.flowise.stream import Stream
from forjinn_spec.diagnostics import Refused
from forjinn_spec.files import read_bytes
from forjinn_spec.http.bodies import is_page
from forjinn_spec.http.deadlines import set_deadline
from forjinn_spec.http.keys import secret
from forjinn_spec.http.transport import Network, Response, Server
from forjinn_spec.model import Attachment, Cause, Flow, Message, NoVerdict, Reply
from forjinn_spec.spec.plan import AgentRef, Target
from forjinn_spec.text import brief, quote

T = TypeVar("T")
_PATIENCE = 3  # A host that has answered before is given up only after this many failures in a row.
_LOOKUP_SECONDS = 15
# What the server expects, where systems disagree.
_MIME = {".csv": "text/csv", ".md": "text/markdown", ".webp": "image/webp", ".json": "application/json"}


class Client:
    """Talks to one server, from any number of threads. `keys` is where the keys are looked up by variable name."""

    def __init__(self, host: str, network: Network | None = None, keys: Mapping[str, str] = os.environ) -> None:
        self.host, self._keys, self._server = host, keys, Server(host, network or Network())
        self._blocked: dict[AgentRef | None, NoVerdict] = {}
        self._patience = 1
        self.admitted: set[AgentRef] = set()
        self._known: dict[tuple[str, object], Any] = {}
        self._locks: dict[tuple[str, object], threading.Lock] = {}

    def conversation(self, target: Target | str) -> "Conversation":
        """A new chat with a fresh id. A text stands for a chatflow's id."""
        return Conversation(self, Target(AgentRef(target)) if isinstance(target, str) else target)

    def headers(self, chatflow: AgentRef, cookies: Mapping[str, str]) -> dict[str, str]:
        key, token = secret(chatflow.key_variable, self._keys), secret("FORJINN_TOKEN", self._keys)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        if token:
            headers["x-request-from"], cookies = "internal", {**cookies, "token": token}
        return headers | (
            {"Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items())} if cookies else {}
        )

    @contextmanager
    def reaching(self, chatflow: AgentRef) -> Iterator[Server]:
        """Once the host or the chatflow is known to be out of reach, every later case gets that error at once."""
        if known := self._blocked.get(None) or self._blocked.get(chatflow):
            raise NoVerdict(known.message, known.remedy, known.cause)
        try:
            yield self._server
        except NoVerdict as error:
            if error.cause is Cause.CHATFLOW:
                remedy = error.remedy.replace("{key}", chatflow.key_variable)
                known = NoVerdict(f"chatflow {chatflow.id}: {error.message}", remedy, error.cause)
                known = self._blocked.setdefault(chatflow, known)
                raise NoVerdict(known.message, known.remedy, known.cause) from None
            if error.cause is Cause.HOST:
                self._patience -= 1
                if self._patience <= 0:
                    self._blocked.setdefault(None, error)
            raise
        self._patience = _PATIENCE

    def _once(self, key: tuple[str, object], find: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._known:
                self._known[key] = find()
        return self._known[key]  # type: ignore[no-any-return]

    def ping(self) -> None:
        """Raises unless something that may be the API answers."""
        response = self._server.send("/api/v1/ping", {}, _LOOKUP_SECONDS, counted=False)
        body = response.body()
        if response.status >= 500 or is_page(body):
            raise errors.http_fault(response.status, body, self.host)

    def can_stream(self, chatflow: AgentRef, timeout: float = _LOOKUP_SECONDS) -> bool | None:
        """Raises for an unknown flow, to which a streamed request would never be answered. None when it cannot tell."""

        def ask() -> bool | None:
            with self.reaching(chatflow) as server:
                path, headers = f"/api/v1/chatflows-streaming/{chatflow.id}", self.headers(chatflow, {})
                try:
                    response = server.send(path, headers, min(timeout, _LOOKUP_SECONDS), counted=False)
                    body = response.body()
                except NoVerdict as error:
                    if error.cause in (Cause.HOST, Cause.NOT_RUN):
                        raise
                    return None
                fault = errors.http_fault(response.status, body, self.host)
                if "no such chatflow" in fault.message or (response.status == 200 and is_page(body)):
                    raise fault
                found = coerce.mapping(coerce.parsed(body.decode("utf-8", "replace"))).get("isStreaming")
                return found if isinstance(found, bool) else None

        return self._once(("streams", chatflow), ask)

    def graphs(self, chatflow: AgentRef) -> dict[str, Flow]:
        """The flows that this chatflow's key may view: none when it may not."""

        def ask() -> dict[str, Flow]:
            headers = self.headers(chatflow, {})
            # With the login header the server ignores the key, so each is tried by itself.
            by_key = {name: value for name, value in headers.items() if name == "Authorization"}
            for each in [headers] if by_key in ({}, headers) else [by_key, headers]:
                with suppress(NoVerdict, ValueError):
                    response = self._server.send("/api/v1/chatflows", each, _LOOKUP_SECONDS, counted=False)
                    listed = codec.loads(response.body())
                    flows = coerce.mappings(coerce.mapping(listed).get("data", listed))
                    if found := {graph.id: graph for graph in map(read_graph, flows) if graph}:
                        return found
            return {}

        return {} if None in self._blocked else self._once(("graphs", chatflow.key_variable), ask)

    def graph(self, chatflow: AgentRef) -> Flow | None:
        return self.graphs(chatflow).get(chatflow.id)


class Conversation:
    """One chat. Cookies that the server sets stay within it."""

    def __init__(self, client: Client, target: Target) -> None:
        self._client, self._target, self.chat_id = client, target, str(uuid.uuid4())
        self._memory, self._cookies = Memory(), dict[str, str]()

    def send(self, message: Message | str) -> Reply:
        """Raises NoVerdict unless the flow finished or paused."""
        message = Message(message) if isinstance(message, str) else message
        uploads = [self._upload(path) for path in message.attach]
        with self._opened(message, [upload for upload, _ in uploads]) as response:
            if message.interrupt:
                return self._interrupt(response)
            data, first_token = self._read(response)
            seconds = time.monotonic() - response.began
            if (chat := coerce.mapping(data).get("chatId")) and chat != self.chat_id:
                remedy = "its memory cannot be trusted; see whether the flow or a proxy sets its own chatId"
                raise NoVerdict(f"the server answered in another conversation ({brief(str(chat))})", remedy)
            self._memory.paused_at *= bool(message.decision)
            reply = read_reply(data, self._memory, any(file.content is None for _, file in uploads))
        self._client.admitted.add(self._target.agent)
        files = tuple(file for _, file in uploads)
        return replace(reply, attachments=files, seconds=round(seconds, 4), first_token_seconds=first_token)

    @contextmanager
    def _opened(self, message: Message, uploads: list[dict[str, str]]) -> Iterator[Response]:
        target = self._target
        if streaming := target.streaming or message.interrupt:
            self._client.can_stream(target.agent, target.timeout)
        body: dict[str, Any] = {"question": message.prompt} if message.form is None else {"form": message.form}
        if message.decision:
            body = {"humanInput": {"type": message.decision, "startNodeId": self._memory.paused_at}}
            body["humanInput"] |= {"feedback": message.feedback} if message.feedback else {}
        body |= {"chatId": self.chat_id, "streaming": streaming}
        history = [
            {"role": "userMessage" if who == "user" else "apiMessage", "content": t} for who, t in target.history
        ]
        extras = {"history": history, "uploads": uploads, "overrideConfig": target.override}
        body |= {key: value for key, value in extras.items() if value}
        with self._client.reaching(target.agent) as server:
            path = f"/api/v1/prediction/{target.agent.id}"
            response = self._post(server, path, json.dumps(body).encode(), "application/json")
            try:
                yield response
            finally:
                response.close()

    def _post(self, server: Server, path: str, body: bytes, kind: str, counted: bool = True) -> Response:
        headers = self._client.headers(self._target.agent, self._cookies) | {"Content-Type": kind}
        response = server.send(path, headers, self._target.timeout, body, counted)
        for cookie in response.headers.getlist("Set-Cookie"):
            name, _, value = cookie.partition(";")[0].partition("=")
            self._cookies[name.strip()] = value.strip()
        return response

    def _read(self, response: Response) -> tuple[Any, float | None]:
        if response.status != 200 or response.kind != "text/event-stream":
            return self._json(response), None
        stream, first_token = Stream(), None
        try:
            for chunk in response.chunks(limits.STREAM_BYTES):
                was_open = not stream.ended
                stream.feed(chunk)
                if stream.began and first_token is None:
                    first_token = round(time.monotonic() - response.began, 4)
                if stream.ended and was_open:
                    set_deadline(0.02)  # Just long enough to keep the connection, if the server now closes the body.
        except NoVerdict:
            if not stream.ended:
                raise
        return stream.whole(), first_token

    def _interrupt(self, response: Response) -> Reply:
        stream = Stream()
        if response.status != 200 or response.kind != "text/event-stream":
            self._json(response)
        else:
            for chunk in response.chunks(limits.STREAM_BYTES):
                stream.feed(chunk)
                if stream.began or stream.ended:
                    break
        if not stream.began:
            raise NoVerdict("the flow streamed no answer, so there was none to interrupt", "use a flow that can stream")
        # The server may still write to the old id, and two streams with one id mix.
        self.chat_id, self._memory = str(uuid.uuid4()), Memory()
        seconds = round(time.monotonic() - response.began, 4)
        return Reply(stream.said, hidden="the stream was closed early", seconds=seconds, first_token_seconds=seconds)

    def _json(self, response: Response) -> Any:
        body = response.body()
        if response.status != 200 or is_page(body):
            raise errors.http_fault(
                response.status, body, self._client.host, self._target.agent in self._client.admitted
            )
        try:
            return codec.loads(body)
        except ValueError:
            said = quote(body[:400].decode("utf-8", "replace"))
            raise NoVerdict(f"the reply is not whole JSON: {said}", "see whether a proxy cuts or alters it") from None

    def _upload(self, path: Path) -> tuple[dict[str, str], Attachment]:
        try:
            content = read_bytes(path, limits.ATTACHMENT_BYTES)
        except Refused as refusal:
            raise NoVerdict(str(refusal)) from None
        mime = _MIME.get(path.suffix.lower()) or mimetypes.guess_type(path.name)[0] or "application/octet-stream"
        if mime.startswith("image/"):
            data = f"data:{mime};base64,{base64.b64encode(content).decode()}"
            return {"type": "file", "name": path.name, "mime": mime, "data": data}, Attachment(path.name)
        form, kind = urllib3.encode_multipart_formdata({"files": (path.name, content, mime)})
        with self._client.reaching(flow := self._target.agent) as server:
            response = self._post(server, f"/api/v1/attachments/{flow.id}/{self.chat_id}", form, kind, counted=False)
            try:
                parts = coerce.mappings(self._json(response))
            except NoVerdict as error:
                if error.cause is not Cause.REPLY:
                    raise
                remedy = f'in the flow\'s Configuration, turn on "File Upload" and allow the type {mime}'
                raise NoVerdict(f"the server did not take {path.name}: {error.message}", remedy) from None
        if not parts or not isinstance(text := parts[0].get("content"), str):
            raise NoVerdict(f"the server read nothing from {path.name}", "attach a file of a type that it can read")
        return {"type": "file:full", "name": path.name, "mime": mime, "data": text}, Attachment(path.name, text)
