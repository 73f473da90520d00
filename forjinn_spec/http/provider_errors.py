"""What a model provider's error means, whether the model judges or is under test."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from forjinn_spec import codec, coerce
from forjinn_spec.http.bodies import error_text
from forjinn_spec.text import brief

# How a wrong key or a missing one is worded by Gemini and xAI, which answer it with HTTP 400.
_WRONG_KEY_OPENINGS = (
    "api key not valid",
    "api key expired",
    "please pass a valid api key",
    "incorrect api key",
    "missing or invalid authorization header",
    "missing authorization header",
)
_NO_CREDIT_OPENING = "your credit balance is too low"  # Anthropic's, also with HTTP 400.
_TOO_LONG_CODES = ("context_length_exceeded", "exceed_context_size_error")  # OpenAI's and llama.cpp's.
_TOO_LONG_OPENINGS = ("prompt is too long", "this model's maximum context length")  # Anthropic's and vLLM's.


class Failure(NamedTuple):
    """A provider's answer that is not a success."""

    status: int
    headers: Mapping[str, str]
    text: str  # What its body says, in short.
    codes: tuple[str, ...]  # The names that its body gives the error.
    is_described: bool  # Its body holds an error, and not just something unexpected.

    @property
    def is_wrong_key(self) -> bool:
        if self.status == 400:
            return "API_KEY_INVALID" in self.codes or self.text.lower().startswith(_WRONG_KEY_OPENINGS)
        return self.status == 401

    @property
    def is_out_of_credit(self) -> bool:
        if self.status == 400 and self.text.lower().startswith(_NO_CREDIT_OPENING):
            return True
        if self.status in (400, 403, 429):
            return "insufficient_quota" in self.codes
        return self.status == 402

    @property
    def is_filtered(self) -> bool:
        return "content_filter" in self.codes or "content_policy_violation" in self.codes

    @property
    def is_too_long(self) -> bool:
        if self.status == 413 or self.text.lower().startswith(_TOO_LONG_OPENINGS):
            return True
        return any(code in _TOO_LONG_CODES for code in self.codes)

    def mentions(self, words: Iterable[str]) -> bool:
        """Whether the provider's own error text holds one of these lower-case words, as a whole word.

        Servers share no code for "this parameter is not supported", so their text is all there is to go by.
        """
        text = self.text.lower()
        return any(re.search(rf"(?<![a-z]){re.escape(word)}s?(?![a-z])", text) for word in words)


def failure_of(status: int, headers: Mapping[str, str], content: bytes) -> Failure:
    error = coerce.mapping(json_object(content).get("error"))
    listed = coerce.mappings(coerce.parsed(content.decode("utf-8", "replace")))
    if not error and listed:  # Gemini puts its error in a list.
        error = coerce.mapping(listed[0].get("error"))
    # A gateway that has already sent its 200 gives the real status as the error's code.
    code = error.get("code")
    if status == 200 and isinstance(code, int) and 400 <= code < 600:
        status = code
    codes = [code, error.get("type")]
    codes += [detail.get("reason") for detail in coerce.mappings(error.get("details"))]
    text = coerce.text(error.get("message")) or error_text(content)
    names = tuple(coerce.text(code) for code in codes)
    return Failure(status, headers, brief(text, 400), names, is_described=bool(json_object(content).get("error")))


def json_object(content: bytes) -> dict[str, Any]:
    try:
        return coerce.mapping(codec.loads(content))
    except ValueError:
        return {}
