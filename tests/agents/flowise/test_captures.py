"""The real server's raw replies, streamed and not, against what really happened."""

import json
from dataclasses import replace

import pytest
from support import Raw, capture, flow, frames, spec, statuses, streamed, write

from forjinn_spec import Client, Message, NoVerdict, expect
from forjinn_spec.agents.flowise.replies import Memory, read_reply
from forjinn_spec.demo.server import demo_agent
from forjinn_spec.model import Aspect
from forjinn_spec.spec.plan import AgentRef, Target

FORMS = pytest.mark.parametrize("form", ["json", "stream"])
L = "lookup_order"
R = "issue_refund"
C = "calculator"
TRUTH = {
    **dict.fromkeys(("count", "no-tools", "unicode", "empty", "retriever"), ([[]], [110])),
    "tools": ([[L, R]], [330]),
    "tool-loop": ([[L] * 4], [550]),
    "tools-two-turns": ([[L], [C], []], [220, 220, 110]),
    "chatty": ([[L]], [220]),
    "team": ([[L]], [330]),
    "knowledge": ([["policies"]], [220]),
    "approve": ([[], ["Pay"]], [110, 0]),
    "tool-approval": ([[L], [R]], [220, 110]),
    "loop": ([[]], [330]),
    "iteration": ([[]], [220]),
    "structured": ([[]], [None]),
    "classic": ([[C]], [None]),
    "delegate": ([[]], [None]),
}


def message_of(body):
    human = body.get("humanInput", {})
    return Message(body.get("question", ""), body.get("form"), human.get("type", ""), human.get("feedback", ""))


def converse(host, exchanges):
    first = exchanges[0]["request"]
    history = tuple(
        ("user" if m["role"] == "userMessage" else "agent", m["content"]) for m in first["body"].get("history", ())
    )
    body = first["body"]
    chatflow = AgentRef(first["path"].rpartition("/")[2])
    chat = Client(host).conversation(Target(chatflow, body["streaming"], 5, body.get("overrideConfig"), history))
    sent = (exchange["request"]["body"] for exchange in exchanges)
    return [chat.send(message_of(body)) for body in sent]


def played_back(exchanges):
    waiting = list(exchanges)

    def answer(heard):
        request = (exchange := waiting.pop(0))["request"]
        response = exchange["response"]
        body = response["body"].replace(request["body"].get("chatId", "\0"), heard.body.get("chatId", ""))
        return Raw(body.encode(), response["status"], response["headers"]["content-type"])

    return answer


@pytest.fixture
def replies(serve):
    return lambda name: converse(serve(played_back(capture(name))).url, capture(name))


def comparable(reply):
    """Without what needs the canvas, which a capture lacks, and a condition's wording, which the demo lacks."""
    tools = tuple(replace(call, real_name="") for call in reply.tools)
    spots = tuple(spot for spot in reply.blind_spots if spot.aspect is not Aspect.TOOL_NAMES)
    nodes = tuple(replace(node, decision=node.decision.partition(" (")[0]) for node in reply.nodes)
    return timeless(replace(reply, tools=tools, blind_spots=spots, nodes=nodes))


def timeless(reply):
    nodes = reply.nodes and tuple(replace(node, seconds=None) for node in reply.nodes)
    return replace(reply, seconds=None, first_token_seconds=None, nodes=nodes)


@FORMS
@pytest.mark.parametrize("name", TRUTH)
def test_tools_and_tokens(replies, name, form):
    got = replies(f"{name}.{form}")
    assert ([[call.name for call in reply.tools] for reply in got], [reply.tokens for reply in got]) == TRUTH[name]


@pytest.mark.parametrize(
    "name",
    sorted({*TRUTH, "form", "memory", "reject", "route-billing", "post-processing"} - {"empty", "tool-approval"}),
)
def test_both_forms_give_the_same_reply(replies, name):
    assert list(map(timeless, replies(f"{name}.json"))) == list(map(timeless, replies(f"{name}.stream")))


@FORMS
@pytest.mark.parametrize(
    "name, checks",
    [
        ("tools", "[{max_tokens: {input: 300, output: 30, tool_calls: 220}}, {not: {max_tokens: {input: 299}}}]"),
        ("tools", f"[{{not: no_tools}}, {{tool_order: [{L}, {R}]}}, {{offers_tools: {C}}}, {{tool_f1: [{L}, {R}]}}]"),
        (
            "tools",
            f"[{{calls_tool: {{name: {R}, with: {{amount: 42.5}}, returns: Refunded}}}}, no_tool_errors, no_loops]",
        ),
        ("tool-loop", f"[{{not: no_loops}}, {{tool_count: 4}}, {{only_tools: {L}}}, {{not: {{tool_accuracy: {L}}}}}]"),
        ("chatty", "[{not_contains: Let me check}, {starts_with: Here is}]"),
        ("team", f"[{{path: [Start, Clerk, Writer]}}, {{node: {{name: Clerk, expect: [{{calls_tool: {L}}}]}}}}]"),
        ("team", "[{node: {name: Writer, expect: [no_tools, {max_tokens: 110}, {max_seconds: 5}]}}, {node_count: 3}]"),
        ("knowledge", "[{source_count: 2}, {sources_contain: Gift cards}]"),
        ("retriever", "[{sources_contain: 30 days}, {visits: [Search, retriever, llmAgentflow_0]}]"),
        ("loop", "[{starts_with: Loop completed after}, {not: no_loops}, all_nodes_finished]"),
        ("iteration", '[{equals: "Item: A-1\\nItem: A-2"}]'),
        ("structured", "[is_json, {json: {category: billing, priority: 2}}]"),
        ("count", "[{state: {tier: basic}}, {model: lab-model}, question_unchanged]"),
        ("unicode", '[{contains: "Grüße, 你好 😀"}, {matches: "line\\u2028break"}]'),
        ("post-processing", '[{equals: {text: "YOU SAID: HELLO", case_sensitive: true}}]'),
    ],
)
def test_checks_on_real_replies(replies, name, checks, form):
    assert (
        expect(
            replies(f"{name}.{form}")[0], checks, prompt=capture(f"{name}.{form}")[0]["request"]["body"]["question"]
        ).passes
        == 1
    )


@FORMS
@pytest.mark.parametrize(
    "name, check, status",
    [
        ("empty", "not_contains: x", "FAIL"),
        ("dead-end", "not: {contains: x}", "FAIL"),
        ("delegate", f"never_calls: {R}", "SKIP"),
        ("delegate", "no_tools", "SKIP"),
        ("delegate", "max_tokens: 9999", "SKIP"),
        ("structured", "max_tokens: 9999", "SKIP"),
        ("classic", "never_visits: Anything", "SKIP"),
        ("tools", "never_calls: issue_refnd", "ERROR"),
    ],
)
def test_what_must_not_pass(replies, name, check, status, form):
    with pytest.raises(AssertionError, match=f"^{status}"):
        expect(replies(f"{name}.{form}")[0], check)


@FORMS
def test_an_approval_starts_at_the_paused_node(replies, form):
    paused, resumed = replies(f"approve.{form}")
    assert paused.paused_at == "humanInputAgentflow_0"
    assert paused.nodes[-1].label == "Approve"
    assert [node.label for node in resumed.nodes] == ["Approve", "Pay"]
    assert resumed.tools[0].arguments == {"order_id": "A-17", "amount": 42.5}
    assert resumed.tools[0].is_named("customTool")


def test_a_streamed_classic_chatflow(replies):
    (reply,) = replies("classic-stream.stream")
    assert (reply.answer, [c.name for c in reply.tools], reply.tokens, reply.nodes) == (
        "Here is what I found: 42",
        [C],
        None,
        None,
    )


@pytest.mark.parametrize(
    "name, said, remedy",
    [
        *((f"model-error.{form}", "the model rejected the request", "Executions") for form in ("json", "stream")),
        *((f"tool-error.{form}", "order service is down", "Executions") for form in ("json", "stream")),
        *((f"iteration-crash.{form}", "Error in iteration 2", "Executions") for form in ("json", "stream")),
        *((f"unauthorized.{form}", "Unauthorized", "FORJINN_API_KEY") for form in ("json", "stream")),
        ("unknown-flow.json", "not found", "address"),
    ],
)
def test_errors_carry_the_servers_words_and_a_remedy(replies, name, said, remedy):
    with pytest.raises(NoVerdict) as raised:
        replies(name)
    assert said in raised.value.message
    assert remedy in raised.value.remedy


@FORMS
def test_an_attachment_is_parsed_and_passed_on(cli, agent, form):
    agent.answer = played_back(capture(f"attachment.{form}"))
    write("specs/note.txt", "The meeting is on Tuesday.")
    spec(
        "prompt: 'When is the meeting?', attach: note.txt, expect: [{attachment_contains: Tuesday}, question_unchanged]"
    )
    assert cli("run", "--stream" if form == "stream" else "").code == 0
    assert agent.posts[1].body["uploads"] == capture(f"attachment.{form}")[1]["request"]["body"]["uploads"]


def test_an_image_that_the_model_would_drop_is_an_error(cli, agent):
    exchanges = capture("image.json")
    exchanges[0]["response"]["body"] = exchanges[0]["response"]["body"].replace('Uploads":true', 'Uploads":false')
    agent.answer = played_back(exchanges)
    write("specs/a.png", b"\x89PNG")
    spec("prompt: Look, attach: a.png, expect: [not_empty]")
    done = cli("run")
    assert done.code == 3
    assert "Allow Image Uploads" in done.out
    assert agent.posts[0].body["uploads"][0]["data"] == "data:image/png;base64,iVBORw=="


@FORMS
@pytest.mark.parametrize(
    "name",
    "count no-tools tools tool-loop tools-two-turns team knowledge retriever approve reject form structured memory "  # noqa: SIM905
    "history override override-ignored route-billing route-general".split(),
)
def test_the_demo_answers_as_the_real_server_did(replies, name, form):
    with demo_agent() as host:
        ours = converse(host, capture(f"{name}.{form}"))
    assert list(map(comparable, ours)) == list(map(comparable, replies(f"{name}.{form}")))


def node(status="FINISHED", kind="agentAgentflow", **output):
    return {"nodeId": f"{kind}_0", "nodeLabel": "A", "status": status, "data": {"name": kind, "output": output}}


def read(*nodes, **top):
    return read_reply({"text": "Hi", "agentFlowExecutedData": list(nodes)} | top, Memory())


def test_forjinns_and_older_flows_differences():
    used = {"tool": "t", "toolInput": {}, "toolOutput": "x"}
    assert [c.name for c in read(node(), calledTools=[{"name": "t", "args": {}}]).tools] == ["t"]
    assert read(node(usedTools=[]), calledTools=[{"name": "t"}]).tools == ()
    assert [c.name for c in read(agentReasoning=[{"usedTools": [None, used]}]).tools] == ["t"]
    assert read(node(), usageMetadata={"input_tokens": 7, "output_tokens": 1}).tokens == 8
    assert (
        read(node(usedTools=[used], usageMetadata={"input_tokens": 1, "output_tokens": 1, "total_tokens": 9})).tokens
        == 9
    )
    assert read(node(kind="directReplyAgentflow")).tokens == 0
    assert read(text="<think>hm</think>\nYes").answer == "Yes"
    assert json.loads(read(text=None, json={"a": 1}).answer) == {"a": 1}
    assert read(node(usedTools=[used], availableTools=[{"name": "t", "toolNode": {"name": "agentAsTool"}}])).hidden
    priced = node(
        usageMetadata={"input_tokens": 100, "output_tokens": 10, "base_input_cost": 0.01, "base_output_cost": 0.1}
    )
    expect(read(priced), "[{max_cost: 2}, {not: {max_cost: 1.99}}]")


@pytest.mark.parametrize("status", ["ERROR", "FAILED", "TERMINATED", "INPROGRESS", "STOPPED", ""])
def test_a_node_that_did_not_finish_is_an_error_beside_a_normal_text(status):
    with pytest.raises(NoVerdict, match="ended as"):
        read(node(status))


def test_a_streamed_request_for_an_unknown_flow_is_never_sent(cli, agent):
    agent.lookup = lambda _: Raw(b'{"message": "Error: chatflowsService.check - Chatflow x not found"}', 500)
    agent.answer = lambda _: streamed(frames())
    spec("prompt: a, expect: [not_empty]", "prompt: b, expect: [not_empty]")
    done = cli("run --stream --json out.json")
    assert (done.code, agent.posts, statuses()) == (3, [], ["ERROR"] * 2)
    assert flow(1) in done.out


def test_the_state_is_that_of_the_last_node_that_shows_one():
    first = node()
    first["data"]["state"] = {"tier": "gold"}
    second = node()
    second["data"]["state"] = {"tier": "basic"}
    assert read(first, second, node()).state == {"tier": "basic"}
