"""The values of JSON Schema's keyword `format`."""

import re
from functools import cache
from typing import Any

from forjinn_spec.checks.schema_library import load_jsonschema

_EMAIL = re.compile(r'(?:"[^"\n]*"|[^\s@"<>(),;:]+)@(?:\[[^\s\]]+\]|[^\s@"<>(),;:.]+(?:\.[^\s@"<>(),;:.]+)*)')


@cache
def format_checker(validator_class: Any) -> Any:
    """A checker for the formats of this draft, and for those that later drafts added."""
    jsonschema = load_jsonschema()
    checker = jsonschema.FormatChecker(formats=())
    checker.checkers.update(jsonschema.Draft202012Validator.FORMAT_CHECKER.checkers)
    checker.checkers.update(validator_class.FORMAT_CHECKER.checkers)
    # The library takes any text with an @ for an address.
    checker.checks("email")(_is_email)
    checker.checks("idn-email")(_is_email)
    return checker


def _is_email(value: Any) -> bool:
    return not isinstance(value, str) or bool(_EMAIL.fullmatch(value))
