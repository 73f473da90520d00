"""What a worker has of an attempt when it ends."""

from collections.abc import Sequence
from typing import NamedTuple

from forjinn_spec.mocks import UnmockedCall
from forjinn_spec.model import Message, Reply
from forjinn_spec.results import Attempt


class FinishedAttempt(NamedTuple):
    """An attempt, with what a recording needs of it."""

    attempt: Attempt
    sent: Sequence[tuple[Message, Reply]] = ()  # Kept only while recording.
    unanswered: tuple[Message, UnmockedCall] | None = None  # The last message, if no mock answered one of its calls.
