"""The mark of a case that waits for a person. It is a part of the spec format: `skip: "to review: REASON"`."""

PREFIX = "to review: "
TAG = "to-review"


def is_waiting(skip_reason: str) -> bool:
    return skip_reason.lower().startswith(PREFIX.strip())
