"""The demo's HTTP server, on loopback."""

import email
import json
import re
import socketserver
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from typing import Any

from forjinn_spec.demo.flows import FLOWS, DemoFlow, listed
from forjinn_spec.demo.rules import Crash, Model
from forjinn_spec.demo.walk import Chat, Walk

_FAILED = "Error: predictionsServices.buildChatflow - Error in Agent node: "


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads, block_on_close, request_queue_size = True, False, 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.chats, self.model = defaultdict[str, Chat](Chat), Model()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that leaves early is no news; any other fault reaches it as a broken connection."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize, disable_nagle_algorithm = "HTTP/1.1", -1, True
    server: _Server

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

    def _send(self, status: int, body: Any, kind: str = "application/json; charset=utf-8") -> None:
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _flow(self) -> DemoFlow | None:
        wanted = (self.path.split("/")[4:] or [""])[0]
        if wanted not in FLOWS:
            message = f"Chatflow {wanted} not found in the demo agent; to test your own flows, set `host`"
            self._send(404, {"statusCode": 404, "success": False, "message": message})
        return FLOWS.get(wanted)

    def do_GET(self) -> None:
        if self.path == "/api/v1/chatflows":
            self._send(200, list(map(listed, FLOWS.values())))
        elif self.path == "/api/v1/ping":
            self._send(200, "pong", "text/plain")
        elif self._flow():
            self._send(200, {"isStreaming": True})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if flow := self._flow():
            (self._attach if "/attachments/" in self.path else self._predict)(flow, body)

    def _attach(self, flow: DemoFlow, body: bytes) -> None:
        form = email.message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
        file: Any = list(form.walk())[1]
        if flow.name != "files" or file.get_content_maintype() != "text":
            return self._send(400, {"message": "the demo takes only text files, and only in its flow for files"})
        content = file.get_payload(decode=True)
        read = {"name": file.get_filename(), "mimeType": file.get_content_type(), "size": len(content)}
        return self._send(200, [read | {"content": content.decode("utf-8", "replace")}])

    def _predict(self, flow: DemoFlow, body: bytes) -> None:
        request = json.loads(body)
        chat_id = request.get("chatId") or str(uuid.uuid4())
        try:
            reply = Walk(flow, self.server.chats[chat_id], request, self.server.model).run() | {"chatId": chat_id}
        except (Crash, KeyError, TypeError) as crash:
            reply = {"statusCode": 500, "success": False, "message": f"{_FAILED}{crash}"}
        if not request.get("streaming"):
            return self._send(500 if "message" in reply else 200, reply)
        frames = (json.dumps({"event": name, "data": data}, separators=(",", ":")) for name, data in _events(reply))
        return self._send(200, "".join(f"message:\ndata:{frame}\n\n" for frame in frames), "text/event-stream")


def _events(reply: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield "agentFlowEvent", "INPROGRESS"
    if "message" in reply:
        yield from (("agentFlowEvent", "ERROR"), ("error", reply["message"]))
    else:
        yield from (("token", word) for word in re.findall(r"\S+\s*|\s+", reply["text"]))
        yield "agentFlowExecutedData", reply["agentFlowExecutedData"]
        yield "agentFlowEvent", "STOPPED" if "action" in reply else "FINISHED"
        yield from [("action", reply.get("action"))] * ("action" in reply)
        yield "metadata", {"chatId": reply["chatId"]}
    yield "end", "[DONE]"


@contextmanager
def demo_agent() -> Iterator[str]:
    """Its address, for as long as the block lasts."""
    with _Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
