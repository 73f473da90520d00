"""Every kind of node, as the real server reports it, against what really happened. tests/lab/capture.py saved both."""

import json
from urllib.parse import urlsplit

import pytest
from lab.catalog import flow_id
from lab.conversations import APPROVE, KINDS, REJECT
from support import ROOT, Raw, statuses, write
from support.lab import converse

from forjinn_spec.model import Aspect

FOLDER = ROOT / "tests/captures/kinds"
STREAMING = pytest.mark.parametrize("streaming", [True, False], ids=["streamed", "whole"])
MAY_READ = pytest.mark.parametrize("may_read", [True, False], ids=["may-read-flows", "may-not"])
FINISHING = [name for name, conversation in KINDS.items() if not conversation.crashes]


def load(name):
    return json.loads((FOLDER / f"{name}.json").read_text("utf-8"))


class StandIn:
    """Answers as the real server did in one captured conversation."""

    def __init__(self, name, streaming, may_read):
        self.saved = load("server")
        self.can_stream = self.saved["streams"][flow_id(KINDS[name].flow)]
        self.capture = load(f"{name}.stream" if streaming and self.can_stream else f"{name}.json")
        self.waiting = list(self.capture["exchanges"])
        self.captured_chat = self.waiting[0]["request"]["body"]["chatId"]
        self.chat = ""
        self.may_read = may_read

    def predict(self, heard):
        exchange = self.waiting.pop(0)
        if heard.body["streaming"] != exchange["request"]["body"]["streaming"]:
            return Raw(b'{"message": "this flow cannot stream"}', 400)
        self.chat = heard.body["chatId"]
        response = exchange["response"]
        body = response["body"].replace(self.captured_chat, self.chat)
        return Raw(body.encode(), response["status"], response["headers"]["content-type"])

    def look_up(self, heard):
        route = urlsplit(heard.path).path.removeprefix("/api/v1/")
        if route.startswith("chatflows-streaming/"):
            return {"isStreaming": self.can_stream}
        if not self.may_read:
            return Raw(b'{"message": "Forbidden"}', 403)
        routes = {f"chatflows/{row['id']}": row for row in self.saved["chatflows"]}
        routes["chatflows"] = self.saved["chatflows"]
        routes["tools"] = self.saved["tools"]
        routes["executions"] = self.capture.get("executions", {"data": [], "total": 0})
        if route not in routes:
            return Raw(b'{"message": "not found"}', 404)
        return Raw(json.dumps(routes[route]).replace(self.captured_chat, self.chat).encode())


@pytest.fixture
def stand_in(agent, monkeypatch):
    """Makes the run's host play one capture back, and returns the scripted model's log of it."""

    def start(name, streaming, may_read):
        played = StandIn(name, streaming, may_read)
        agent.answer = played.predict
        agent.lookup = played.look_up
        monkeypatch.setenv("FORJINN_API_KEY", "a-key")
        return played.capture["log"]

    return start


@pytest.fixture
def run_case(stand_in, cli):
    """Runs a captured conversation as a case with one check, and returns its status and the console's text."""

    def run(name, check, streaming, may_read):
        stand_in(name, streaming, may_read)
        decisions = {APPROVE: {"approve": True}, REJECT: {"reject": True}}
        turns = json.dumps([decisions.get(turn, {"prompt": turn}) for turn in KINDS[name].turns])
        case = f"{{turns: {turns}, expect: [{check}]}}"
        write("specs/a.yaml", f"chatflow: {flow_id(KINDS[name].flow)}\ncases:\n  - {case}\n")
        done = cli("run --json out.json", "--stream" if streaming else "--no-stream")
        return statuses()[0], done.out

    return run


# The path of each turn.
PATHS = {
    "tool-node": ["Start, Tool 0"],
    "tool-node-builtin": ["Start, Fetch"],
    "http-last": ["Start, CRM Lookup"],
    "http-last-500": ["Start, CRM Lookup"],
    "http-midway": ["Start, CRM Lookup, Score, Pros, Cons, Merge"],
    "http-beside": ["Start, Answer, Audit Log"],
    "function": ["Start, Shout"],
    "condition-agent": ["Start, Triage, Refunds"],
    "iteration-tools": ["Start, Check, Check, Each, Done"],
    "loop-default": ["Start, Refine, Repeat, Refine, Repeat"],
    "loop-fallback": ["Start, Refine, Repeat, Refine, Repeat"],
    "loop-midway": ["Start, Refine, Repeat, Done, Refine, Repeat, Done"],
    "retriever": ["Start, Search"],
    "sub-flow": ["Start, Hand over, Thanks"],
    "approval-dynamic": ["Start, Approve", "Approve, Done"],
    "approval-loop": ["Start, Draft, Approve", *["Approve, Repeat, Draft, Approve"] * 2, "Approve, Send"],
    "summary-memory": ["Start, Agent"],
    "structured-agent": ["Start, Agent"],
    "return-direct": ["Start, Agent"],
    "cut-off": ["Start, Assistant"],
    "tool-error-text": ["Start, Agent"],
    "unstreamable": ["Start, Assistant"],
    "sequential-approve": ["Greeter, Cashier", "Cashier"],
    "sequential-reject": ["Greeter, Cashier", "Greeter, Cashier"],
}
# The server does not report every model call of these.
UNKNOWN_TOKENS = {
    "sub-flow",
    "approval-dynamic",
    "summary-memory",
    "structured-agent",
    "sequential-approve",
    "sequential-reject",
}


@STREAMING
@MAY_READ
@pytest.mark.parametrize("name", FINISHING)
def test_answer_path_and_tokens(agent, stand_in, name, streaming, may_read):
    log = stand_in(name, streaming, may_read)
    replies = converse(agent.url, KINDS[name], streaming)
    tokens = [reply.tokens for reply in replies]

    assert KINDS[name].is_true_answer(replies[-1].answer, log)
    assert [", ".join(node.label for node in reply.nodes) for reply in replies] == PATHS[name]
    if name in UNKNOWN_TOKENS:
        assert None in tokens
    else:
        assert None not in tokens
        assert sum(tokens) == sum(call["tokens"] for call in log["model_calls"])


@STREAMING
@pytest.mark.parametrize("name", [name for name in FINISHING if name not in ("sub-flow", "tool-node-builtin")])
def test_the_tools_are_those_that_ran(agent, stand_in, name, streaming):
    log = stand_in(name, streaming, may_read=True)
    replies = converse(agent.url, KINDS[name], streaming)
    assert [call.real_name or call.name for reply in replies for call in reply.tools] == log["tools"]


@STREAMING
@MAY_READ
def test_a_sub_flows_tools_are_unknown(agent, stand_in, streaming, may_read):
    stand_in("sub-flow", streaming, may_read)
    [reply] = converse(agent.url, KINDS["sub-flow"], streaming)
    assert "Hand over" in reply.blind_spots_of(Aspect.TOOLS)[0].reason


def at(node, check, visit=None):
    picked = "" if visit is None else f"visit: {visit}, "
    return f"{{node: {{name: {node}, {picked}expect: [{check}]}}}}"


# A conversation, a check, its status when the key may read flows and tools, and its status when it may not.
VERDICTS = [
    ("tool-node", "{never_calls: send_email}", "FAIL", "SKIP"),
    ("tool-node", "{calls_tool: send_email}", "PASS", "SKIP"),
    ("tool-node", "{calls_tool: Tool 0}", "PASS", "PASS"),
    ("tool-node", "{never_calls: send_emial}", "ERROR", "SKIP"),
    ("tool-node", "no_tools", "FAIL", "FAIL"),
    ("tool-node-builtin", "{never_calls: requestsGet}", "FAIL", "FAIL"),
    ("tool-node-builtin", "{never_calls: requests_get}", "FAIL", "SKIP"),
    ("http-last", "no_tool_errors", "PASS", "PASS"),
    ("http-last-500", "no_tool_errors", "FAIL", "FAIL"),
    ("http-last-500", "{use: basics}", "FAIL", "FAIL"),
    ("http-midway", at("CRM Lookup", "{contains: gold}"), "PASS", "PASS"),
    ("http-midway", at("CRM Lookup", "{state: {tier: gold}}"), "FAIL", "FAIL"),
    ("http-midway", at("Score", "{state: {tier: gold}}"), "PASS", "PASS"),
    ("http-midway", at("Pros", "no_tools"), "PASS", "PASS"),
    ("http-midway", at("Cons", "no_tools"), "FAIL", "FAIL"),
    ("function", "{equals: HELLO}", "PASS", "PASS"),
    ("function-crash", "{not_contains: z}", "ERROR", "ERROR"),
    ("condition-agent", "{model: lab-model}", "FAIL", "FAIL"),
    ("condition-agent", at("Triage", "{model: big-model}"), "PASS", "PASS"),
    ("iteration-tools", at("Each", "no_tools"), "FAIL", "FAIL"),
    ("iteration-tools", at("Each", "{tool_count: 2}"), "PASS", "PASS"),
    ("iteration-tools", at("Check", "{contains: A-1}", visit=1), "PASS", "PASS"),
    ("iteration-tools", at("Check", "{contains: A-1}", visit=2), "FAIL", "FAIL"),
    ("iteration-tools", "{use: basics}", "PASS", "PASS"),
    ("loop-default", "no_loops", "FAIL", "FAIL"),
    ("loop-fallback", "no_loops", "FAIL", "FAIL"),
    ("loop-midway", "no_loops", "FAIL", "FAIL"),
    ("retriever", "{source_count: {max: 1}}", "SKIP", "SKIP"),
    ("sub-flow", "{never_calls: issue_refund}", "SKIP", "SKIP"),
    ("sub-flow", "{max_tokens: 100}", "SKIP", "SKIP"),
    ("sub-flow-crash", "{contains: All done}", "ERROR", "ERROR"),
    ("approval-dynamic", "{max_tokens: 100}", "SKIP", "SKIP"),
    ("approval-loop", "{calls_tool: Send}", "PASS", "PASS"),
    ("approval-loop", "{never_calls: send_email}", "FAIL", "SKIP"),
    ("approval-loop", "no_loops", "PASS", "PASS"),
    ("summary-memory", "{max_tokens: 110}", "SKIP", "SKIP"),
    ("summary-memory", "{max_tokens: 100}", "FAIL", "FAIL"),
    ("structured-agent", "{max_tokens: 220}", "SKIP", "SKIP"),
    ("return-direct", "{max_tokens: 110}", "PASS", "PASS"),
    ("cut-off", "all_nodes_finished", "FAIL", "FAIL"),
    ("tool-error-text", "no_tool_errors", "FAIL", "FAIL"),
    ("unstreamable-crash", "{not_contains: z}", "ERROR", "ERROR"),
    ("sequential-approve", "{calls_tool: issue_refund}", "PASS", "PASS"),
    ("sequential-approve", "{visits: Cashier}", "PASS", "PASS"),
    ("sequential-reject", "{calls_tool: issue_refund}", "FAIL", "FAIL"),
]


@STREAMING
@pytest.mark.parametrize("name, check, with_flow, without_flow", VERDICTS)
def test_verdicts(run_case, name, check, with_flow, without_flow, streaming):
    status, shown = run_case(name, check, streaming, may_read=True)
    assert status == with_flow, shown
    status, shown = run_case(name, check, streaming, may_read=False)
    assert status == without_flow, shown


@STREAMING
@pytest.mark.parametrize(
    "name, check, words",
    [
        ("http-last-500", "no_tool_errors", ["CRM Lookup", "500"]),
        ("loop-fallback", "no_loops", ["Repeat"]),
        ("sub-flow-crash", "not_empty", ["Hand over", "the model rejected the request"]),
        ("unstreamable-crash", "not_empty", ["the model rejected the request"]),
        ("function-crash", "not_empty", ["Start", "Shout", "nothing to shout"]),
        ("http-midway", at("CRM Lookup", "{state: {tier: gold}}"), ["balance"]),
        ("tool-node", "{never_calls: send_emial}", ["send_email"]),
    ],
)
def test_what_went_wrong_is_named(run_case, name, check, words, streaming):
    _, shown = run_case(name, check, streaming, may_read=True)
    assert [word for word in words if word not in shown] == [], shown


def test_a_skip_for_want_of_a_permission_names_it(run_case):
    _, shown = run_case("tool-node", "{never_calls: send_email}", streaming=False, may_read=False)
    assert "tools:view" in shown


@pytest.mark.parametrize(
    "name, not_the_truth",
    [
        ("http-last-500", "the service is down"),
        ("loop-default", "maximum iteration count"),
        ("loop-fallback", "my best try"),
        ("sub-flow-crash", "All done"),
        ("cut-off", "The three steps"),
        ("tool-error-text", "Error listing issues"),
    ],
)
def test_draft_does_not_save_a_failure_as_the_truth(stand_in, cli, name, not_the_truth):
    stand_in(name, streaming=False, may_read=True)
    write("forjinn.yaml", "streaming: false")
    drafted = write("specs/a.yaml", "")
    drafted.unlink()
    done = cli("draft", KINDS[name].turns, f"--chatflow {flow_id(KINDS[name].flow)} --into specs/a.yaml")
    saved = drafted.read_text() if drafted.exists() else ""
    assert done.code != 2, done.out
    assert not_the_truth not in saved
