"""What any provider's model returns: its text, its token counts, its reasoning, and why it stopped."""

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

_TEXT_PARTS = ("text", "input_text", "output_text", "refusal", None)
_LEADING_THINKING = re.compile(r"\s*<(think|thinking)>.*?(?:</\1>\s*|\Z)", re.S)
_THINKING_TAG = re.compile(r"</?think(?:ing)?>")
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[^`\n]*$", re.M)
_CODE_BLOCK = re.compile(r"^[ \t]*(```|~~~)[^`\n]*\n.*?^[ \t]*\1", re.M | re.S)
_INLINE_CODE = re.compile(r"``[^\n]+?``|`[^`\n]+`")
_WORD_OF_A_SENTENCE = re.compile(r"(?<= )</think(?:ing)?>(?= [a-z]|[.,;:])")  # As in "it ends at </think> in most".
_QUOTED = re.compile(r"""(?<!\w)"[^"\n]*"(?!\w)|“[^“”\n]*”|(?<![^\s(])['‘«*_]+</?think(?:ing)?>['’»*_]""")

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
    return sum(coerce.tokens(counts[key]) or 0 for key in keys if key in counts)


def text_of(content: Any) -> str:
    """The words of a message, without its thinking, images and tool calls."""
    if not isinstance(content, list):
        return coerce.text(content)
    texts = []
    for part in content:
        if not isinstance(part, dict):
            texts.append(coerce.text(part))
        elif "citationsContent" in part:  # Bedrock.
            cited = coerce.mappings(coerce.mapping(part["citationsContent"]).get("content"))
            texts.extend(coerce.text(each.get("text")) for each in cited)
        elif part.get("type") in _TEXT_PARTS and not part.get("thought"):  # Gemini marks its thinking so.
            texts.append(coerce.first_text(part, "text", "content", "refusal"))
    return "".join(texts)


def without_thinking(answer: str) -> str:
    """An answer without the model's reasoning. A tag in code or in quotes does not mark any."""
    if not _THINKING_TAG.search(answer) or isinstance(coerce.parsed(answer), dict | list):
        return answer
    leading = _LEADING_THINKING.match(answer)
    if leading:
        answer = answer[leading.end() :]
    return _without_later_blocks(_after_lone_closing_tag(answer))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: " " * len(found[0]), text)


def _unquoted_tags(answer: str) -> list[re.Match[str]]:
    """The tags outside code and quotes."""
    # With a stray fence, there is no telling which two of them enclose code.
    if len(_FENCE.findall(answer)) % 2 == 0:
        answer = _blanked(_CODE_BLOCK, answer)
    answer = _blanked(_QUOTED, _blanked(_INLINE_CODE, answer))
    return list(_THINKING_TAG.finditer(answer))


def _after_lone_closing_tag(answer: str) -> str:
    """Some chat templates put the opening tag into the prompt, so the model writes only the closing one."""
    end_of_reasoning = 0
    is_open = False
    for tag in _unquoted_tags(answer):
        is_closing = tag[0].startswith("</")
        if is_closing and not is_open and not _WORD_OF_A_SENTENCE.match(answer, tag.start()):
            end_of_reasoning = tag.end()
        is_open = not is_closing
    return answer[end_of_reasoning:].lstrip() if end_of_reasoning else answer


def _without_later_blocks(answer: str) -> str:
    """Without the blocks that start a line, which a model writes between its steps. The last may be unclosed."""
    kept = []
    position = 0
    opening = None
    for tag in _unquoted_tags(answer):
        starts_line = tag.start() == position or answer[tag.start() - 1] == "\n"
        if opening is None and starts_line and not tag[0].startswith("</"):
            opening = tag
        elif opening is not None and tag[0] == opening[0].replace("<", "</"):
            kept.append(answer[position : opening.start()])
            position = tag.end()
            opening = None
    if opening is not None:
        kept.append(answer[position : opening.start()])
        position = len(answer)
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
    if not written and metadata.get("done") is False:  # Ollama.
        return "done: false"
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
