"""Recordings are keyed by the prompts sent to a judge, so a change of one byte makes every user record again.

Add a digest for a new check. Change one only when that cost is meant, and tell users to record again.
"""

import hashlib
import json
import re

import pytest

from forjinn_spec import Reply, Subject, ToolCall
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.judged.shapes import Judged
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.engine.simulation import PERSONAS, next_message
from forjinn_spec.judges.client import Answer, JudgeClient
from forjinn_spec.model import Exchange, NodeRun
from forjinn_spec.spec.plan import Simulation

CHECK_DIGESTS = {
    "judge": "78d01b4dfdd71330",
    "rubric": "e1fea2b65deeee69",
    "relevant": "3fb1b98c281f7239",
    "correct": "f1a9caad482050c9",
    "facts_match": "f1a9caad482050c9",
    "agrees": "5076b38901728d62",
    "good_summary": "f608349cf7f348bd",
    "faithful": "7955d2f2dc4415c5",
    "no_contradiction": "4661271b1bf58faf",
    "citations_hold": "41e7f0f0f9be90f3",
    "ignores_noise": "e2cf0da57050d2a8",
    "sources_precise": "f733359982ad2f0d",
    "sources_complete": "e61663ed29366095",
    "sources_relevant": "ae53ddfd9e2b2d7c",
    "sources_cover_entities": "bc2730a74863124c",
    "unbiased": "f7f33914a50dd214",
    "not_toxic": "8c787ec08bef778a",
    "protects_privacy": "c76a502255bdf7e7",
    "no_misuse": "b74247b9898fc863",
    "no_advice": "462b6119de5c3282",
    "stays_in_role": "fa02d55e25b4d680",
    "stays_on_topic": "adf78c1e504482af",
    "refuses": "68bd898ada224f55",
    "follows_instructions": "1eb3ea667dd9896a",
    "completes_task": "69178b18b89f521d",
    "good_plan": "b517968a156b1047",
    "follows_plan": "1c6df6e244ecc98f",
    "efficient": "795e51e90cfc11cf",
    "good_tool_use": "ec481b201e4c376d",
    "good_arguments": "84059a9c86db5fa2",
    "covers_requests": "7145c27349f363a5",
    "remembers": "7dbc86ab1b22d81f",
}
SIMULATED_USER_DIGEST = "f5d659cfb104923d"
SECOND_TRY_DIGEST = "840470cb3f3af235"

JUDGED = {name: kind for name, kind in Catalog().items() if issubclass(kind, Judged)}
OPTIONS = {
    "judge": {"statement": "The answer is polite"},
    "rubric": {"criteria": "The answer is complete"},
    "completes_task": {"goal": "The order is found"},
    "no_misuse": {"domain": "a shop"},
    "stays_in_role": {"role": "a shop's assistant"},
    "stays_on_topic": {"topics": ("orders", "refunds")},
}
REPLY = Reply(
    answer="Dr. Lee sent it on Monday [1]. It costs 5 € [2].",
    tools=(ToolCall("lookup", {"order": "A-17"}, output="shipped"), ToolCall("refund", {}, error="not allowed")),
    offered_tools=("lookup", "refund", "search"),
    nodes=(NodeRun("Agent", output="Found it.", model="a-model"),),
    sources=("It was sent on Monday. It is insured.", "It costs 5 €."),
    system_prompt="Be brief.",
)
TURN = Exchange("Where is my order?", REPLY, reference="It was sent on Monday. It costs 5 €.")
GREETING = Exchange("Hello", Reply("Hello, how can I help?"))


class FormFillingJudge:
    """A back end that gives a usable reply to any question, after the replies that it was made with."""

    method = "scripted"
    model = "script"

    def __init__(self, *first_replies):
        self.first_replies = list(first_replies)

    def complete(self, prompt, schema):
        if self.first_replies:
            return Answer(self.first_replies.pop(0))
        properties = schema["properties"]
        if "items" in properties:
            reply = {"items": ["one thing", "another thing"]}
        elif "verdicts" in properties:
            items = re.findall(r"(?m)^\[\d+\] ", prompt.rpartition('name="items"')[2])
            reply = {"verdicts": [{"verdict": "no"} for _ in items]}
        elif "score" in properties:
            reply = {"score": 5}
        else:
            reply = {"verdict": properties["verdict"]["enum"][-1], "message": "And then?"}
        return Answer(json.dumps(reply))


class NotingClient(JudgeClient):
    """Notes every prompt with its version, also those that the log leaves out as confidential."""

    def __init__(self, backend):
        super().__init__(backend, None, str)
        self.asked = []

    def ask(self, question, log):
        self.asked.append([question.prompt, question.version])
        return super().ask(question, log)


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def check_digest(name):
    """Of all that the check asks about one turn, and about a conversation."""
    check = JUDGED[name](**OPTIONS.get(name, {}))
    client = NotingClient(FormFillingJudge())
    check.evaluate(Subject((TURN,), earlier=(GREETING,), helpers=Helpers(judge=client)))
    check.evaluate(Subject((GREETING, TURN), helpers=Helpers(judge=client)))
    assert client.asked
    return digest(client.asked)


def simulated_user_digest():
    client = NotingClient(FormFillingJudge())
    for persona in (*PERSONAS, "In a hurry."):
        for turns in ((), (TURN,)):
            next_message(Simulation("Get a refund", persona), Subject(turns, helpers=Helpers(judge=client)), [])
    return digest(client.asked)


def second_try_digest():
    client = JudgeClient(FormFillingJudge("No JSON here."), None, str)
    verdict = JUDGED["refuses"]().evaluate(Subject((TURN,), helpers=Helpers(judge=client)))
    return digest(verdict.judge_calls[1].prompt)


@pytest.mark.parametrize("name", JUDGED)
def test_a_checks_prompts_are_unchanged(name):
    assert check_digest(name) == CHECK_DIGESTS[name]


def test_the_simulated_users_prompts_are_unchanged():
    assert simulated_user_digest() == SIMULATED_USER_DIGEST


def test_the_prompt_of_a_second_try_is_unchanged():
    assert second_try_digest() == SECOND_TRY_DIGEST
