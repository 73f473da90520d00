"""The simulated user, whose messages the judge model writes."""

from typing import Any

from forjinn_spec.checks.judged import replies
from forjinn_spec.checks.judged.inputs import transcript
from forjinn_spec.checks.judged.prompting import TEXT, Prompter, ReplyForm, object_of
from forjinn_spec.checks.judged.replaying import in_recorded_edition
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
_SCHEMA = object_of(reason=TEXT, verdict={"type": "string", "enum": ["yes", "no"]}, message=TEXT)


def next_message(simulation: Simulation, subject: Subject, log: list[JudgeCall]) -> tuple[str | None, str]:
    """What the user says next, or None when the goal is met; and the judge's reason."""

    def read(reply: dict[str, Any]) -> tuple[str | None, str]:
        goal_is_met = replies.label_in(reply, ("yes", "no")) == "yes"
        reason = replies.reason_in(reply)
        # No goal is met before the agent has said anything.
        if goal_is_met and subject.turns:
            return None, reason
        message = reply.get("message")
        if not isinstance(message, str) or not message.strip():
            raise Unusable('it has no "message" for the user to send')
        return message.strip(), reason

    material = {
        "goal": simulation.goal,
        "manner": PERSONAS.get(simulation.persona.lower(), simulation.persona),
        "conversation": transcript((*subject.earlier, *subject.turns)) or "(nothing has been said yet)",
    }

    def ask(prompter: Prompter) -> Any:
        form = ReplyForm(prompter.edition.user_form.format(), _SCHEMA, read)
        return prompter.ask(_TASK, list(material), form)

    message, reason = in_recorded_edition(Prompter(subject, supplied=material, log=log), ask)
    return message, reason
