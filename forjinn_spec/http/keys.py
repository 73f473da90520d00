"""Reading an API key from the environment."""

import os
from collections.abc import Mapping

from forjinn_spec.model import Cause, NoVerdict


def secret(variable: str, environment: Mapping[str, str] | None = None) -> str:
    if environment is None:  # As a default argument, `help` would print all of it.
        environment = os.environ
    value = environment.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise NoVerdict(f"{variable} holds characters that no key has", "copy the key again", Cause.CHATFLOW)
    return value
