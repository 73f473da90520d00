"""One small run, in each format of trace."""

import json

from forjinn_spec import expect


def span(number, parent=None, **attributes):
    listed = [{"key": key.replace("__", "."), "value": {"stringValue": value}} for key, value in attributes.items()]
    times = {"startTimeUnixNano": f"175000000{number}000000000", "endTimeUnixNano": f"175000000{number}500000000"}
    return {"spanId": str(number), "parentSpanId": parent, "name": f"s{number}", "attributes": listed, **times}


def said(role, *parts):
    return json.dumps([{"role": role, "parts": list(parts)}])


ARGUMENTS = {"city": "Oslo"}
FUNCTION = {"name": "weather", "arguments": '{"city": "Oslo"}'}
ASKED = said("user", {"type": "text", "content": "Rain?"})
ANSWERED = span(
    3, gen_ai__operation__name="chat", gen_ai__output__messages=said("assistant", {"type": "text", "content": "Yes."})
)
CALLING = said("assistant", {"type": "tool_call", "id": "1", "name": "weather", "arguments": ARGUMENTS})
FORMATS = {
    "an OpenAI request with its response": {
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Rain?"}]},
            {"role": "assistant", "content": None, "function_call": FUNCTION},
            {"role": "function", "name": "weather", "content": "wet"},
        ],
        "choices": [{"message": {"role": "assistant", "content": "Yes."}}],
    },
    "OpenAI's Responses API": [
        {"role": "user", "content": "Rain?"},
        {"type": "function_call", "call_id": "1", **FUNCTION},
        {"type": "function_call_output", "call_id": "1", "output": "wet"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Yes."}]},
    ],
    "Anthropic": [
        {"role": "user", "content": "Rain?"},
        {
            "role": "assistant",
            "content": [
                {"type": "text", "text": "Hm."},
                {"type": "tool_use", "id": "1", "name": "weather", "input": ARGUMENTS},
            ],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "wet"}]}],
        },
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "No"}, {"type": "text", "text": "Yes."}]},
    ],
    "an MCP call in the Responses API": {
        "request": {"input": "Rain?"},
        "response": {
            "object": "response",
            "output": [
                {"type": "mcp_list_tools", "server_label": "s", "tools": [{"name": "weather"}]},
                {"type": "mcp_call", "id": "1", "output": "wet", "error": None, **FUNCTION},
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Yes."}]},
            ],
        },
    },
    "Bedrock": {
        "messages": [
            {"role": "user", "content": [{"text": "Rain?"}]},
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "1", "name": "weather", "input": ARGUMENTS}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "1", "content": [{"text": "wet"}]}}]},
        ],
        "output": {"message": {"role": "assistant", "content": [{"reasoningContent": {}}, {"text": "Yes."}]}},
        "stopReason": "end_turn",
    },
    "LangChain's blocks beside its list of calls": [
        {"type": "human", "content": "Rain?"},
        {
            "type": "ai",
            "content": [{"type": "functionCall", "functionCall": {"name": "weather"}}],
            "tool_calls": [{"id": "1", "name": "weather", "args": ARGUMENTS}],
        },
        {"type": "tool", "content": "wet", "tool_call_id": "1"},
        {"type": "ai", "content": "Yes."},
    ],
    "Langfuse": {
        "id": "t",
        "input": {"question": "Rain?"},
        "output": "Yes.",
        "observations": [{"id": "1", "type": "TOOL", "name": "weather", "input": ARGUMENTS, "output": "wet"}],
    },
    "serialised LangChain": [
        {"lc": 1, "id": ["langchain_core", "HumanMessage"], "kwargs": {"content": "Rain?"}},
        {"type": "ai", "data": {"content": "", "tool_calls": [{"id": "1", "name": "weather", "args": ARGUMENTS}]}},
        {"lc": 1, "id": ["langchain_core", "ToolMessage"], "kwargs": {"content": "wet", "tool_call_id": "1"}},
        {"lc": 1, "id": ["langchain_core", "AIMessageChunk"], "kwargs": {"content": "Yes."}},
    ],
    "OpenTelemetry GenAI": {
        "resourceSpans": [
            {
                "scopeSpans": [
                    {
                        "spans": [
                            ANSWERED,
                            span(
                                2,
                                gen_ai__operation__name="execute_tool",
                                gen_ai__tool__name="weather",
                                gen_ai__tool__call__arguments=FUNCTION["arguments"],
                                gen_ai__tool__call__result="wet",
                            ),
                            span(
                                1,
                                gen_ai__operation__name="chat",
                                gen_ai__input__messages=ASKED,
                                gen_ai__output__messages=CALLING,
                            ),
                        ]
                    }
                ]
            }
        ]
    },
    "GenAI without tool spans": [
        span(1, gen_ai__operation__name="chat", gen_ai__input__messages=ASKED, gen_ai__output__messages=CALLING),
        ANSWERED
        | {
            "attributes": [
                *ANSWERED["attributes"],
                *span(
                    0,
                    gen_ai__input__messages=said("tool", {"type": "tool_call_response", "id": "1", "response": "wet"}),
                )["attributes"],
            ]
        },
    ],
    "Phoenix's nested OpenInference": [
        {
            "name": "a",
            "context": {"span_id": "1"},
            "start_time": "2031-04-05T10:00:00Z",
            "attributes": {
                "openinference": {"span": {"kind": "AGENT"}},
                "input": {"value": "Rain?"},
                "output": {"value": "Yes."},
            },
        },
        {
            "name": "weather",
            "context": {"span_id": "2"},
            "parent_id": "1",
            "start_time": "2031-04-05T10:00:01Z",
            "attributes": {
                "openinference.span.kind": "TOOL",
                "input.value": FUNCTION["arguments"],
                "output.value": "wet",
            },
        },
    ],
}


def status_of(trace, checks):
    """How these checks end on a trace: "PASS", "SKIP", "FAIL" or "ERROR"."""
    try:
        expect(trace, checks)
    except AssertionError as error:
        return str(error).partition(":")[0]
    return "PASS"
