"""A judge behind OpenAI's chat API: OpenAI itself, vLLM, Ollama, llama.cpp."""

import os
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.http.keys import secret
from forjinn_spec.http.transport import Network
from forjinn_spec.judges.client import Answer
from forjinn_spec.judges.provider import Provider, Rejected
from forjinn_spec.model_output import call_of
from forjinn_spec.spec.settings import Service
from forjinn_spec.traces.messages import text_of

_OPENAI = "https://api.openai.com/v1"
_FAULTS = {"length": "it was cut off at the output limit", "content_filter": "the provider's filter withheld it"}
# The words by which a server names a parameter that it does not take.
_OBJECTIONS = {
    "temperature": ("temperature",),
    "max_tokens": ("max_completion_tokens",),
    "response_format": ("response_format", "json_schema", "structured", "grammar"),
}


class OpenAIServer(Provider):
    def __init__(self, service: Service, network: Network, timeout: float) -> None:
        self.model, self._variable = service.model, service.key_variable or "OPENAI_API_KEY"
        self.address = service.base_url or os.environ.get("OPENAI_BASE_URL", "").rstrip("/") or _OPENAI
        super().__init__(self.address, self._variable, network, timeout)

    def call(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        key = secret(self._variable)
        return self.post(path, {"Authorization": f"Bearer {key}"} if key else {}, {"model": self.model, **body})


class OpenAIJudge(OpenAIServer):
    method = "openai"

    def __init__(self, service: Service, network: Network, timeout: float, most_tokens: int) -> None:
        super().__init__(service, network, timeout)
        self._most_tokens = most_tokens
        # OpenAI has retired max_tokens, while some other servers silently ignore its successor.
        self._refused = {"max_tokens"} if self.address == _OPENAI else set()

    def complete(self, prompt: str, schema: dict[str, Any]) -> Answer:
        wishes = {
            "temperature": 0,
            "max_tokens": self._most_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            },
        }
        while True:
            body = {name: value for name, value in wishes.items() if name not in self._refused}
            body |= {} if "max_tokens" in body else {"max_completion_tokens": self._most_tokens}
            try:
                data = self.call("/chat/completions", {"messages": [{"role": "user", "content": prompt}], **body})
            except Rejected as error:
                said = error.message.lower()
                if not (
                    named := {n for n, words in _OBJECTIONS.items() if n in body and any(w in said for w in words)}
                ):
                    raise
                self._refused |= named
            else:
                return _answer(data)


def _answer(data: dict[str, Any]) -> Answer:
    choice = (coerce.mappings(data.get("choices")) or [{}])[0]
    message = coerce.mapping(choice.get("message"))
    refusal = coerce.text(message.get("refusal"))
    fault = "the model refused" if refusal else _FAULTS.get(coerce.text(choice.get("finish_reason")), "")
    return Answer(refusal or text_of(message.get("content")), call_of(data.get("usage")).total, fault)
