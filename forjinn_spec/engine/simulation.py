"""The judge model as a user."""

from typing import Any

from forjinn_spec.checks.judged import replies
from forjinn_spec.checks.judged.inputs import transcript
from forjinn_spec.checks.judged.prompting import TEXT, Form, Prompter, object_of
from forjinn_spec.checks.subject import Subject, Unusable
from forjinn_spec.model import JudgeCall
from forjinn_spec.spec.plan import Simulation

PERSONAS = {
    "helpful": "Friendly and clear. Gives what is asked for straight away.",
    "confused": "Misunderstands things, mixes up details, and asks for them to be explained again.",
    "frustrated": "Annoyed and curt after earlier bad service, but still wants the matter settled.",
    "novice": "Knows none of the terms, describes things vaguely, and needs each step spelt out.",
}
_TASK = (
    "Play the user who talks to the agent, with this goal and this manner. First decide whether the agent has met the "
    "goal in the conversation so far; a promise to do so is not enough. If it has not, write the user's next message. "
    "Say only what a user would say, and do not do the agent's work for it."
)
_WORDS = (
    '{"reason": "<why>", "verdict": "no", "message": "<words>"}\n'
    'The verdict is "yes" when the goal is met, else "no". With "yes", the message is empty.'
)
_SCHEMA = object_of(reason=TEXT, verdict={"type": "string", "enum": ["yes", "no"]}, message=TEXT)


def next_message(simulation: Simulation, subject: Subject, log: list[JudgeCall]) -> tuple[str | None, str]:
    """What the user says next, or None when the goal is met; and the judge's reason."""

    def read(value: dict[str, Any]) -> tuple[str | None, str]:
        met, message = replies.label_in(value, ("yes", "no")) == "yes", value.get("message")
        if met and subject.turns:
            return None, replies.reason_in(value)
        if not isinstance(message, str) or not message.strip():
            raise Unusable('it has no "message" for the user to send')
        return message.strip(), replies.reason_in(value)

    material = {
        "goal": simulation.goal,
        "manner": PERSONAS.get(simulation.persona.lower(), simulation.persona),
        "conversation": transcript((*subject.earlier, *subject.turns)) or "(nothing has been said yet)",
    }
    message, reason = Prompter(subject, material, log).ask(_TASK, list(material), Form(_WORDS, _SCHEMA, read))
    return message, reason
