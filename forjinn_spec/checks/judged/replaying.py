"""Replaying recordings that were made with an earlier edition of the prompts."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from forjinn_spec.checks.judged.first_edition import FIRST
from forjinn_spec.checks.judged.prompting import Prompter
from forjinn_spec.model import NoVerdict

EARLIER = (FIRST,)  # The latest comes first.
_Result = TypeVar("_Result")


class NotRecorded(NoVerdict):
    """A run replays, and its recordings hold no reply to a prompt."""


def in_recorded_edition(prompter: Prompter, work: Callable[[Prompter], _Result]) -> _Result:
    """Do the work with the newest prompts, or else with the latest edition whose replies were all recorded.

    Calls of an earlier edition are marked in the prompter's log. Raises NotRecorded when no edition will do.
    """
    calls_before = len(prompter.log)
    try:
        return work(prompter)
    except NotRecorded as error:
        not_recorded = error

    for edition in EARLIER:
        earlier = replace(prompter, edition=edition, log=[])
        is_recorded = True
        try:
            return work(earlier)
        except NotRecorded:
            is_recorded = False
        finally:
            # Also when the work ends in a skip or an error, since that rests on these calls too.
            if is_recorded:
                prompter.log[calls_before:] = [replace(call, earlier_edition=True) for call in earlier.log]
    raise not_recorded
