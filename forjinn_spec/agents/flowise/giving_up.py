"""The texts that the server or a framework gives in place of an answer when a loop or an agent reaches its limit."""

import re

from forjinn_spec.model import Incident, IncidentKind
from forjinn_spec.text import quote

REMEDY = "see why it never reached its goal, or raise its limit"
_GAVE_UP = re.compile(
    r"(?:Loop completed after reaching maximum iteration count of \d+"
    r"|Agent stopped due to (?:max iterations|iteration limit or time limit)"
    r"|Sorry, need more steps to process this request)\.\Z"
)


def incidents_in(answer: str, who: str) -> list[Incident]:
    """For an answer that is, or in a stream ends with, such a text."""
    said = _GAVE_UP.search(answer.rstrip()[-200:])
    if not said:
        return []
    return [Incident(IncidentKind.GAVE_UP, f"{who} gave up: {quote(said[0])}", REMEDY)]
