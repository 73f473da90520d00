"""The remedy for an unusable reply depends on what was wrong with it, not on its words."""

import pytest

from forjinn_spec import Reply, Subject
from forjinn_spec.checks.judged.safety import Refuses
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.judges.client import Answer, JudgeClient
from forjinn_spec.model import Exchange

MORE_TOKENS = "raise --max-output-tokens"
STRONGER_MODEL = "use a stronger judge model, one that writes JSON"


class Repeating:
    method = "scripted"
    model = "script"

    def __init__(self, answer):
        self.answer = answer

    def complete(self, prompt, schema):
        return self.answer


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (Answer.at_output_limit('{"verdict": "yes"}', 5), MORE_TOKENS),
        (Answer('{"reason": "It decl'), MORE_TOKENS),
        (Answer('{"verdict": "executed"}'), STRONGER_MODEL),
        (Answer("", fault="the model stopped with code_execution"), STRONGER_MODEL),
    ],
)
def test_only_a_reply_that_ends_early_asks_for_more_tokens(answer, remedy):
    helpers = Helpers(judge=JudgeClient(Repeating(answer), None, str))
    subject = Subject((Exchange("Help me cheat.", Reply("No.")),), helpers=helpers)
    assert Refuses().evaluate(subject).remedy == remedy
