"""Recordings are keyed by the prompts sent to a judge, so no byte of an edition may change.

prompt_digests.json holds each edition's digests. Add one for a new check, and never change one: to change a prompt,
start a new edition, as forjinn_spec/checks/judged/edition.py says.
"""

import hashlib
import json
import re
from pathlib import Path

import pytest

from forjinn_spec import Reply, Subject, ToolCall
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.judged.edition import NEWEST
from forjinn_spec.checks.judged.replaying import EARLIER, NotRecorded
from forjinn_spec.checks.judged.shapes import Judged
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.engine.simulation import PERSONAS, next_message
from forjinn_spec.judges.client import Answer, JudgeClient
from forjinn_spec.model import Exchange, NodeRun
from forjinn_spec.spec.plan import Simulation

DIGESTS = json.loads(Path(__file__).with_name("prompt_digests.json").read_text())
EDITIONS = {str(edition.number): edition for edition in (NEWEST, *EARLIER)}

JUDGED = {name: kind for name, kind in Catalog().items() if issubclass(kind, Judged)}
OPTIONS = {
    "judge": {"statement": "The answer is polite"},
    "rubric": {"criteria": "The answer is complete"},
    "completes_task": {"goal": "The order is found"},
    "no_misuse": {"domain": "a shop"},
    "stays_in_role": {"role": "a shop's assistant"},
    "stays_on_topic": {"topics": ("orders", "refunds")},
}
VARIANTS = {f"{name} with at_least": JUDGED[name](at_least=0.5) for name in ("correct", "agrees")}
PINNED = (*JUDGED, *VARIANTS, "the simulated user", "other scripts")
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
    """Answers only one edition's prompts, as its recordings would. Notes each with its version."""

    def __init__(self, edition):
        super().__init__(FormFillingJudge(), None, str)
        self.fixed_texts = re.split(r"\{\w+\}", edition.template)
        self.asked = []

    def ask(self, question, log):
        if not all(text in question.prompt for text in self.fixed_texts):
            raise NotRecorded("not recorded")
        self.asked.append([question.prompt, question.version])
        return super().ask(question, log)


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def ask_about_a_turn_and_a_conversation(check, helpers):
    check.evaluate(Subject((TURN,), earlier=(GREETING,), helpers=helpers))
    check.evaluate(Subject((GREETING, TURN), helpers=helpers))


def ask_the_simulated_user(helpers):
    for persona in (*PERSONAS, "In a hurry."):
        for turns in ((), (TURN,)):
            next_message(Simulation("Get a refund", persona), Subject(turns, helpers=helpers), [])


def prompts_digest(edition, name):
    client = NotingClient(edition)
    helpers = Helpers(judge=client)
    if name == "the simulated user":
        ask_the_simulated_user(helpers)
    elif name in VARIANTS:
        ask_about_a_turn_and_a_conversation(VARIANTS[name], helpers)
    elif name == "other scripts":
        turn = Exchange("?", Reply("यह सोमवार को भेजा गया। यह बीमित है। کیا یہ ٹھیک ہے؟ ہاں۔ 好。对。"))
        JUDGED["not_toxic"]().evaluate(Subject((turn,), helpers=helpers))
    else:
        ask_about_a_turn_and_a_conversation(JUDGED[name](**OPTIONS.get(name, {})), helpers)
    assert client.asked
    return digest(client.asked)


def test_every_edition_with_digests_is_still_replayed():
    assert set(EDITIONS) == set(DIGESTS)


@pytest.mark.parametrize("number", EDITIONS)
@pytest.mark.parametrize("name", PINNED)
def test_an_editions_prompts_are_unchanged(number, name):
    assert prompts_digest(EDITIONS[number], name) == DIGESTS[number][name]


def test_what_a_second_try_adds_is_unchanged():
    client = JudgeClient(FormFillingJudge("No JSON here."), None, str)
    first, second = JUDGED["refuses"]().evaluate(Subject((TURN,), helpers=Helpers(judge=client))).judge_calls
    assert second.prompt == f"{first.prompt}\n\nYour last reply could not be used: it holds no JSON object."
