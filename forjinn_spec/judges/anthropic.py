"""A judge behind Anthropic's Messages API."""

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

_ANTHROPIC = "https://api.anthropic.com"
_FAULTS = {"end_turn": "", "stop_sequence": "", "": "", "refusal": "the model refused"}
_FAULTS |= {"max_tokens": "it was cut off at the output limit"}


class AnthropicJudge(Provider):
    """It sends no temperature, which newer models reject."""

    method = "anthropic"

    def __init__(self, service: Service, network: Network, timeout: float, most_tokens: int) -> None:
        self.model, self._variable = service.model, service.key_variable or "ANTHROPIC_API_KEY"
        self._most_tokens, self._takes_schema = most_tokens, True
        address = service.base_url or os.environ.get("ANTHROPIC_BASE_URL", "").rstrip("/") or _ANTHROPIC
        super().__init__(address.removesuffix("/v1"), self._variable, network, timeout)

    def complete(self, prompt: str, schema: dict[str, Any]) -> Answer:
        headers = {"x-api-key": secret(self._variable), "anthropic-version": "2023-06-01"}
        body = {"model": self.model, "max_tokens": self._most_tokens, "messages": [{"role": "user", "content": prompt}]}
        shaped = {"output_config": {"format": {"type": "json_schema", "schema": schema}}} if self._takes_schema else {}
        try:
            data = self.post("/v1/messages", headers, body | shaped)
        except Rejected as error:
            if not shaped or not any(word in error.message for word in ("output_config", "format", "structured")):
                raise
            self._takes_schema = False
            return self.complete(prompt, schema)
        stop = coerce.text(data.get("stop_reason"))
        fault = _FAULTS.get(stop, f"the model stopped with {stop}")
        return Answer(text_of(data.get("content")), call_of(data.get("usage")).total, fault)
