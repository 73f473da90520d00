"""What any provider's model returns: its token counts, its reasoning, and why it stopped."""

import re
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model import ModelCall

_INPUT_KEYS = (
    "input_tokens",
    "prompt_tokens",
    "inputTokens",
    "promptTokens",
    "promptTokenCount",
    "prompt_token_count",
    "prompt_eval_count",
)
_OUTPUT_KEYS = (
    "output_tokens",
    "completion_tokens",
    "outputTokens",
    "completionTokens",
    "candidatesTokenCount",
    "candidates_token_count",
    "eval_count",
)
_TOTAL_KEYS = ("total_tokens", "totalTokens", "totalTokenCount", "total_token_count")
# Anthropic and Bedrock count cached input apart from the other input, and Gemini what its own tools returned.
_FURTHER_INPUT_KEYS = (
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "cacheWriteInputTokens",
    "cacheReadInputTokens",
    "toolUsePromptTokenCount",
    "tool_use_prompt_token_count",
)

_LEADING_THINKING = re.compile(r"\s*<(think|thinking)>.*?(?:</\1>\s*|\Z)", re.S)
_THINKING_TAG = re.compile(r"</?think(?:ing)?>")
_CODE = re.compile(r"```.*?```|~~~.*?~~~|``[^\n]+?``|`[^`\n]+`", re.S)
_QUOTES = tuple("\"'“”‘’«»*_")

_STOP_REASON_KEYS = (
    "finish_reason",
    "finishReason",
    "finish_reasons",
    "stop_reason",
    "stopReason",
    "done_reason",
    "completionReason",
)
# Providers keep adding reasons to stop early, so it is the ordinary ends that are listed, without their separators.
_ORDINARY_ENDS = (
    *("stop", "stopsequence", "stopcriteriamet", "endturn", "eos", "eostoken", "endoftext"),
    *("complete", "completed", "finish", "finished", "normal", "success"),
    *("toolcall", "toolcalls", "tooluse", "functioncall"),
    *("unknown", "unspecified", "none", "null"),  # No reason was given.
    *("0", "1"),  # Gemini's numbers for "unspecified" and "stop".
)
# LangChain joins the reasons of a stream's chunks, as in "stopstop".
_ORDINARY_END = re.compile(f"(?:{'|'.join(_ORDINARY_ENDS)})*")
_UNFINISHED_STATUSES = ("incomplete", "cancelled", "failed", "in_progress", "queued")


def call_of(usage: Any, model: str = "") -> ModelCall:
    """The token counts in the usage of any provider or framework."""
    usage = coerce.mapping(usage)
    input_tokens = coerce.tokens(coerce.first(usage, *_INPUT_KEYS))
    output_tokens = coerce.tokens(coerce.first(usage, *_OUTPUT_KEYS))
    total = coerce.tokens(coerce.first(usage, *_TOTAL_KEYS))
    if input_tokens is None or output_tokens is None:
        return ModelCall(total=total, model=model)

    further_input = _sum_of(usage, *_FURTHER_INPUT_KEYS)
    if not total:
        input_tokens += further_input
    else:
        # Flowise adds a node's earlier tool rounds to its total. They are other calls.
        own_total = total - _sum_of(usage, "tool_call_tokens")
        only_in_total = max(own_total - input_tokens - output_tokens, 0)
        cached = _sum_of(coerce.mapping(usage.get("input_token_details")), "cache_read", "cache_creation")
        if cached == only_in_total:  # LangChain's Bedrock models leave it out of the input.
            further_input = cached
        further_input = min(further_input, only_in_total)
        thinking = only_in_total - further_input
        input_tokens += further_input
        output_tokens += thinking
    return ModelCall(total=input_tokens + output_tokens, input=input_tokens, output=output_tokens, model=model)


def _sum_of(counts: dict[str, Any], *keys: str) -> int:
    return sum(coerce.tokens(counts.get(key)) or 0 for key in keys)


def without_thinking(answer: str) -> str:
    """An answer without the model's reasoning. One that only talks about the tags for reasoning stays whole."""
    if not _THINKING_TAG.search(answer) or isinstance(coerce.parsed(answer), dict | list):
        return answer
    leading = _LEADING_THINKING.match(answer)
    answer = answer[leading.end() :] if leading else _after_lone_closing_tag(answer)
    return _without_later_blocks(answer)


def _tags_outside_code(answer: str) -> list[re.Match[str]]:
    blanked = _CODE.sub(lambda code: " " * len(code[0]), answer)
    return list(_THINKING_TAG.finditer(blanked))


def _after_lone_closing_tag(answer: str) -> str:
    """Some chat templates put the opening tag into the prompt, so the model writes only the closing one."""
    for tag in _tags_outside_code(answer):
        if not tag[0].startswith("</"):
            break
        before = answer[: tag.start()]
        after = answer[tag.end() :]
        if not _is_within_sentence(before, after):
            return after.lstrip()
    return answer


def _is_within_sentence(before: str, after: str) -> bool:
    """Whether what stands between these two texts is used as a word."""
    if before.endswith(_QUOTES) and after.startswith(_QUOTES):
        return True
    if after.startswith((".", ",", ";", ":", ")", "?", "</")):
        return True
    if re.match(r" +[a-z]", after):
        return True
    return before.endswith(" ") and not before.rstrip(" ").endswith((".", "!", "?"))


def _without_later_blocks(answer: str) -> str:
    """Without the closed blocks that start a line, which a model writes between its steps."""
    kept = []
    position = 0
    opening = None
    for tag in _tags_outside_code(answer):
        starts_line = tag.start() == position or answer[tag.start() - 1] == "\n"
        if opening is None and starts_line and not tag[0].startswith("</"):
            opening = tag
        elif opening is not None and tag[0] == opening[0].replace("<", "</"):
            kept.append(answer[position : opening.start()])
            position = tag.end()
            opening = None
    if not kept:
        return answer
    return "".join([*kept, answer[position:]]).strip()


def cut_short_reason(metadata: Any) -> str:
    """The provider's own word for stopping a model before its end, such as "length". Empty when it finished."""
    metadata = coerce.mapping(metadata)
    details = coerce.mapping(metadata.get("incomplete_details"))
    if details.get("reason"):
        return coerce.text(details["reason"])
    if metadata.get("status") in _UNFINISHED_STATUSES:
        return coerce.text(metadata["status"])

    written = coerce.first(metadata, *_STOP_REASON_KEYS)
    if written is None:  # LangChain keeps the event that ended a Bedrock stream.
        written = coerce.mapping(metadata.get("messageStop")).get("stopReason")
    if isinstance(written, dict):  # The AI SDK gives its own word beside the provider's.
        written = coerce.first(written, "unified", "reason")
    reasons = written if isinstance(written, list) else [written]
    for reason in reasons:
        word = re.sub(r"[^a-z0-9]", "", coerce.text(reason).lower()).removeprefix("finishreason")
        if not _ORDINARY_END.fullmatch(word):
            return coerce.text(reason)
    return ""
