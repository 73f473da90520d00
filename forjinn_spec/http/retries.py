"""How long to wait before a request is sent again."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timezone
from email.utils import parsedate_to_datetime


def wait_after_failed_connect(attempt: int) -> float:
    return float(min(0.25 * 3**attempt, 5))


def wait_after_busy(headers: Mapping[str, str], attempt: int) -> float:
    """The seconds that the server asks for, else a wait that doubles with each attempt."""
    milliseconds = _number(headers.get("retry-after-ms", ""))
    if milliseconds is not None:
        return milliseconds / 1000
    asked = headers.get("Retry-After", "")
    seconds = _number(asked)
    if seconds is not None:
        return seconds
    with suppress(ValueError, TypeError, OverflowError):
        return (parsedate_to_datetime(asked) - datetime.now(timezone.utc)).total_seconds()
    return float(min(2**attempt, 30))


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
