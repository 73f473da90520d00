"""What we read from a reply, held against the scripted model's own log: it is right or unknown, never wrong."""

from collections import Counter
from itertools import groupby

import pytest
from lab.catalog import KIND_FLOWS, TEMPLATE_FLOWS
from lab.conversations import BASICS, KINDS, TEMPLATES
from support.lab import HOST, converse, read_log

from forjinn_spec import NoVerdict
from forjinn_spec.model import Aspect

pytestmark = pytest.mark.live
CONVERSATIONS = BASICS | KINDS | TEMPLATES
FINISHING = [name for name, conversation in CONVERSATIONS.items() if not conversation.crashes]
CRASHING = [name for name, conversation in CONVERSATIONS.items() if conversation.crashes]
STREAMING = pytest.mark.parametrize("streaming", [True, False], ids=["streamed", "whole"])
MODEL_KINDS = ("llmAgentflow", "agentAgentflow", "conditionAgentAgentflow")
# The agents of an older flow share one model node, so the log cannot tell who spoke. Their design does.
SPEAKERS = {
    "multi": {"Supervisor", "Quality Assurance Specialist", "Support Representative"},
    "seqbranch": {"AgentA", "AgentB", "AgentC", "AgentD"},
    "seqroute": {"Frontline Support", "Router Agent", "Technical Team"},
    "seqroute-approve": {"Frontline Support", "Router Agent", "Billing Team"},
    "seqtool": {"Frontline Support", "Router Agent", "Billing Team"},
    "sequential-approve": {"Greeter", "Cashier"},
    "sequential-reject": {"Greeter", "Cashier"},
}


def is_unknown(replies, aspect):
    return any(reply.blind_spots_of(aspect) for reply in replies)


def without_repeats(items):
    return [item for item, _ in groupby(items)]


def check_answer(conversation, replies, log):
    if not is_unknown(replies[-1:], Aspect.OUTPUT):
        assert conversation.is_true_answer(replies[-1].answer, log)


def check_tools(replies, log):
    calls = [call for reply in replies for call in reply.tools]
    ran = log["tools"]
    if is_unknown(replies, Aspect.TOOLS):
        assert len(calls) <= len(ran)
    elif is_unknown(replies, Aspect.TOOL_NAMES):
        assert len(calls) == len(ran)
    else:
        assert len(calls) == len(ran)
        assert {name: sum(call.is_named(name) for call in calls) for name in ran} == Counter(ran)


def check_path(name, replies, log):
    if any(reply.nodes is None for reply in replies):
        return
    nodes = [node for reply in replies for node in reply.nodes]
    if name in SPEAKERS:
        assert {node.label for node in nodes} == SPEAKERS[name]
        return
    own_calls = [call for call in log["model_calls"] if call["flow"] == CONVERSATIONS[name].flow]
    callers = [call["node"] for call in own_calls if call["node"].startswith(MODEL_KINDS)]
    assert without_repeats(node.id for node in nodes if node.type in MODEL_KINDS) == without_repeats(callers)


def check_tokens(replies, log):
    used = sum(call["tokens"] for call in log["model_calls"])
    if all(reply.tokens is not None for reply in replies):
        assert sum(reply.tokens for reply in replies) == used
    # A budget that the known calls exceed fails, so they must never add up to more than the truth.
    assert sum(call.total or 0 for reply in replies for call in reply.model_calls or ()) <= used


@STREAMING
@pytest.mark.parametrize("keyless", [False, True], ids=["builder", "keyless"])
@pytest.mark.parametrize("name", FINISHING)
def test_answer_tools_path_and_tokens(name, keyless, streaming, monkeypatch):
    if keyless:
        monkeypatch.delenv("FORJINN_API_KEY")
    replies = converse(HOST, CONVERSATIONS[name], streaming)
    log = read_log()
    check_answer(CONVERSATIONS[name], replies, log)
    check_tools(replies, log)
    check_path(name, replies, log)
    check_tokens(replies, log)


@STREAMING
@pytest.mark.parametrize("name", CRASHING)
def test_a_crash_gives_no_verdict_and_says_why(name, streaming):
    with pytest.raises(NoVerdict, match="rejected the request|nothing to shout"):
        converse(HOST, CONVERSATIONS[name], streaming)


def test_every_template_and_kind_flow_has_a_conversation():
    asked = {conversation.flow for conversation in CONVERSATIONS.values()}
    assert {*KIND_FLOWS, *TEMPLATE_FLOWS} - asked == {"office-files"}  # It is in test_unusual_flows.py.
