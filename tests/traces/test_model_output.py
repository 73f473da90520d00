"""Token counts, reasoning and stop reasons, as each provider writes them."""

import pytest

from forjinn_spec.model_output import call_of, cut_short_reason, without_thinking

PLAIN = {"input_tokens": 100, "output_tokens": 20}


@pytest.mark.parametrize(
    "usage, counts",
    [
        (PLAIN, (100, 20, 120)),
        (PLAIN | {"total_tokens": 5120}, (100, 5020, 5120)),
        (PLAIN | {"total_tokens": 560, "tool_call_tokens": 440}, (100, 20, 120)),
        (PLAIN | {"cache_read_input_tokens": 50}, (150, 20, 170)),
        (PLAIN | {"cache_read_input_tokens": 50, "total_tokens": 120}, (100, 20, 120)),
        (PLAIN | {"input_token_details": {"cache_read": 50}, "total_tokens": 170}, (150, 20, 170)),
        (PLAIN | {"input_token_details": {"cache_read": 50}, "total_tokens": 420}, (100, 320, 420)),
        ({"inputTokens": 10, "outputTokens": 2, "cacheReadInputTokens": 50, "totalTokens": 62}, (60, 2, 62)),
        ({"promptTokenCount": 10, "candidatesTokenCount": 2, "totalTokenCount": 42}, (10, 32, 42)),
        ({"total_tokens": 7}, (None, None, 7)),
        (None, (None, None, None)),
    ],
)
def test_every_token_is_counted_once(usage, counts):
    call = call_of(usage)
    assert (call.input, call.output, call.total) == counts


@pytest.mark.parametrize(
    "written",
    [
        "<think>Room 12?</think>\nRoom 30.",
        " <thinking>Room 12?</thinking> Room 30.",
        "Room 12?</think>\n\nRoom 30.",
        "Room 12?\n</think>\n\nRoom 30.",
        "Room 12? </think> Room 30.",
        "Room 12? no wait </think> Room 30.",
        "Room 12?</think> or 13?</think> Room 30.",
        "Room 30.\n<thinking>Or 12",
        "Maybe `12`</think>Room 30.",
        "I end with `</think>`.\n</think>\nRoom 30.",
        "<thinking>a</thinking>\n<thinking>b</thinking>\nRoom 30.",
        "Room 30.\n<thinking>Or 12?</thinking>",
    ],
)
def test_reasoning_is_not_the_answer(written):
    assert without_thinking(written) == "Room 30."


@pytest.mark.parametrize(
    "written, answer",
    [
        ("Maybe Room 12.</think> go to room 30.", "go to room 30."),
        ('Maybe "12"</think>"30"', '"30"'),
        ("Maybe **12**</think>**30**", "**30**"),
        ("<thinking>a</thinking>\n<thinking>Room 12 maybe", ""),
        ("No ``` here. 12?\n</think>\n```\n30\n```", "```\n30\n```"),
        ("```\n12?\n</think>\n```\n30\n```", "```\n30\n```"),
    ],
)
def test_reasoning_ends_whatever_stands_around_its_tag(written, answer):
    assert without_thinking(written) == answer


@pytest.mark.parametrize(
    "answer",
    [
        "The key is hunter2. Reasoning ends at `</think>`, always.",
        "The key is hunter2.\n```\n</think>\n```\nThat is the tag.",
        "The key is hunter2. Reasoning ends at </think> in most models.",
        "The key is hunter2. </think> is the closing tag.",
        'The key is hunter2. Write "</think>" to end it.',
        "The key is hunter2. Write '</think>' to end it.",
        "Write <thinking>hunter2</thinking> to hide it.",
        '{"key": "hunter2", "tag": "a</think>B"}',
    ],
)
def test_an_answer_that_talks_about_the_tags_stays_whole(answer):
    assert without_thinking(answer) == answer


@pytest.mark.parametrize(
    "metadata, reason",
    [
        ({"finish_reason": "length"}, "length"),
        ({"finishReason": "SAFETY"}, "SAFETY"),
        ({"stopReason": "max_tokens"}, "max_tokens"),
        ({"messageStop": {"stopReason": "max_tokens"}}, "max_tokens"),
        ({"done_reason": "length"}, "length"),
        ({"stop_reason": "a_new_reason"}, "a_new_reason"),
        ({"finish_reasons": ["stop", "length"]}, "length"),
        ({"finishReason": {"unified": "content-filter"}}, "content-filter"),
        ({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}, "max_output_tokens"),
        ({"status": "cancelled"}, "cancelled"),
        ({"finish_reason": "STOP"}, ""),
        ({"finish_reason": "FinishReason.STOP"}, ""),
        ({"finish_reason": "tool_callstool_calls"}, ""),
        ({"finish_reason": "stop", "stop_reason": 128009}, ""),
        ({"stop_reason": "end_turn"}, ""),
        ({"status": "completed", "incomplete_details": None}, ""),
        (None, ""),
    ],
)
def test_any_stop_but_an_ordinary_one_is_cut_short(metadata, reason):
    assert cut_short_reason(metadata) == reason
