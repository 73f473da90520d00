"""Finding the JSON in an answer."""

import re
from typing import Any

from forjinn_spec import codec

_FENCE = re.compile(r"```[ \t]*(?:json\w*)?\s(.*?)```", re.S | re.I)


def json_in(answer: str) -> Any:
    """The answer as JSON, or its first code fence that is. Raises ValueError with plain words."""
    try:
        return codec.loads(answer.strip())
    except ValueError as error:
        for fenced in _FENCE.findall(answer):
            try:
                return codec.loads(fenced)
            except ValueError:
                continue
        raise ValueError(f"the answer is not JSON ({error})") from None
