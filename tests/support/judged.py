"""A scripted judge, and a judged check run against it."""

import json

from forjinn_spec import Reply, Subject, ToolCall
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.judges.client import Answer, JudgeClient
from forjinn_spec.model import Exchange
from forjinn_spec.spec.expectations import checks_from
from forjinn_spec.spec.settings import load_settings

REPLY = Reply(
    "ANSWER one [1]. ANSWER two [2].",
    (ToolCall("TOOL", {"key": "ARGUMENT"}, "RESULT"), ToolCall("other", {}, "")),
    ("TOOL", "OFFERED"),
    sources=("SOURCE one.", "SOURCE two.", "SOURCE three."),
    system_prompt="SYSTEM",
)
TURN = Exchange("QUESTION", REPLY, "REFERENCE one. REFERENCE two.")
EARLIER = Exchange("EARLIER", Reply("Hello."))


class Scripted:
    method = "scripted"
    model = "script"

    def __init__(self, *replies):
        self.replies = list(replies)
        self.prompts = []

    def complete(self, prompt, schema):
        self.prompts.append(prompt)
        reply = self.replies.pop(0)
        return Answer(reply if isinstance(reply, str) else json.dumps(reply), 5)


def judged(line, backend, turns=(TURN,), earlier=(EARLIER,), **helpers):
    (check,) = checks_from(line, Catalog(), load_settings(None), "checks")
    return check.run(Subject(turns, earlier, Helpers(backend and JudgeClient(backend, None, str), **helpers)))


def one(label):
    return {"reason": "REASON", "verdict": label}


def marks(letters):
    return {"verdicts": [{"item": n, **one({"y": "yes", "n": "no"}[c])} for n, c in enumerate(letters, 1)]}


def items(*texts):
    return {"items": list(texts)}
