"""The demo's HTTP server, on loopback."""

import email
import json
import re
import socketserver
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from typing import Any

from forjinn_spec.demo.execution import ChatState, Execution
from forjinn_spec.demo.flows import CUSTOM_TOOL_IDS, FLOWS, DemoFlow, listed
from forjinn_spec.demo.mocking import Tools
from forjinn_spec.demo.rules import Model, NodeError

_ERROR_PREFIX = "Error: predictionsServices.buildChatflow - Error in Agent node: "
_OTHER_TEXT_TYPES = ("application/json", "application/sql", "application/x-yaml", "application/xml")
_Event = tuple[str, Any]


@contextmanager
def demo_agent(tools_by_chat: Mapping[str, Tools] | None = None) -> Iterator[str]:
    """Serve the demo for as long as the block lasts, and give its address. `tools_by_chat` holds any mocks."""
    with _Server({} if tools_by_chat is None else tools_by_chat) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False
    request_queue_size = 256

    def __init__(self, tools_by_chat: Mapping[str, Tools]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.chats: defaultdict[str, ChatState] = defaultdict(ChatState)
        self.model = Model()
        self.tools_by_chat = tools_by_chat

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print nothing: a client may leave early, and any other fault reaches it as a broken connection."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True
    server: _Server

    def log_message(self, format: str, *arguments: Any) -> None:
        """Keep no log of requests."""

    def do_GET(self) -> None:
        if self.path == "/api/v1/chatflows":
            self._send_json(200, [listed(flow) for flow in FLOWS.values()])
        elif self.path == "/api/v1/ping":
            self._send(200, "pong", "text/plain")
        elif self.path == "/api/v1/tools":
            self._send_json(200, [{"id": tool_id, "name": name} for name, tool_id in CUSTOM_TOOL_IDS.items()])
        elif self._flow_id() not in FLOWS:
            self._send_unknown_flow()
        elif self.path.startswith("/api/v1/chatflows/"):
            self._send_json(200, listed(FLOWS[self._flow_id()]))
        elif self.path.startswith("/api/v1/chatflows-uploads/"):
            self._send_json(200, {"isSpeechToTextEnabled": False})
        else:
            self._send_json(200, {"isStreaming": True})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        flow = FLOWS.get(self._flow_id())
        if flow is None:
            self._send_unknown_flow()
        elif "/attachments/" in self.path:
            self._read_attachment(flow, body)
        else:
            self._predict(flow, json.loads(body))

    def _flow_id(self) -> str:
        """The ID of /api/v1/ROUTE/ID."""
        parts = self.path.split("/")
        return parts[4] if len(parts) > 4 else ""

    def _read_attachment(self, flow: DemoFlow, body: bytes) -> None:
        header = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n"
        form = email.message_from_bytes(header.encode() + body)
        file: Any = list(form.walk())[1]
        is_text = file.get_content_maintype() == "text" or file.get_content_type() in _OTHER_TEXT_TYPES
        if not flow.takes_files or not is_text:
            self._send_json(400, {"message": "the demo takes only text files, and only in its flow for files"})
            return
        content = file.get_payload(decode=True)
        attachment = {
            "name": file.get_filename(),
            "mimeType": file.get_content_type(),
            "size": len(content),
            "content": content.decode("utf-8", "replace"),
        }
        self._send_json(200, [attachment])

    def _predict(self, flow: DemoFlow, request: dict[str, Any]) -> None:
        chat_id = request.get("chatId") or str(uuid.uuid4())
        tools = self.server.tools_by_chat.get(chat_id, Tools())
        try:
            reply = Execution(flow, self.server.chats[chat_id], request, self.server.model, tools).run()
        except (NodeError, KeyError, TypeError) as error:
            message = f"{_ERROR_PREFIX}{error}"
            if request.get("streaming"):
                self._send_stream(_error_events(message))
            else:
                self._send_failure(500, message)
            return
        reply["chatId"] = chat_id
        if request.get("streaming"):
            self._send_stream(_reply_events(reply))
        else:
            self._send_json(200, reply)

    def _send_unknown_flow(self) -> None:
        message = f"Chatflow {self._flow_id()} not found in the demo agent; to test your own flows, set `host`"
        self._send_failure(404, message)

    def _send_failure(self, status: int, message: str) -> None:
        self._send_json(status, {"statusCode": status, "success": False, "message": message})

    def _send_stream(self, events: Iterable[_Event]) -> None:
        frames = []
        for name, data in events:
            payload = json.dumps({"event": name, "data": data}, separators=(",", ":"))
            frames.append(f"message:\ndata:{payload}\n\n")
        self._send(200, "".join(frames), "text/event-stream")

    def _send_json(self, status: int, body: Any) -> None:
        self._send(status, json.dumps(body), "application/json; charset=utf-8")

    def _send(self, status: int, body: str, content_type: str) -> None:
        data = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _reply_events(reply: dict[str, Any]) -> Iterator[_Event]:
    yield "agentFlowEvent", "INPROGRESS"
    for word in re.findall(r"\S+\s*|\s+", reply["text"]):
        yield "token", word
    yield "agentFlowExecutedData", reply["agentFlowExecutedData"]
    if "action" in reply:
        yield "agentFlowEvent", "STOPPED"
        yield "action", reply["action"]
    else:
        yield "agentFlowEvent", "FINISHED"
    yield "metadata", {"chatId": reply["chatId"]}
    yield "end", "[DONE]"


def _error_events(message: str) -> Iterator[_Event]:
    yield "agentFlowEvent", "INPROGRESS"
    yield "agentFlowEvent", "ERROR"
    yield "error", message
    yield "end", "[DONE]"
