"""Keys are removed from every kind of value that we pass on."""

from typing import NamedTuple

import pytest

from forjinn_spec.engine.secrets import MARK, Secrets
from forjinn_spec.model import Message

KEY = "sk-0123456789abcdef"


class Pair(NamedTuple):
    number: int
    text: str


@pytest.mark.parametrize(
    "holding",
    [
        lambda text: [text],
        lambda text: (1, text),
        lambda text: {text: text},
        lambda text: Message(text),
        lambda text: Pair(1, text),
    ],
    ids=["list", "tuple", "mapping", "dataclass", "named tuple"],
)
def test_a_value_loses_its_key_and_keeps_its_type(holding):
    scrubbed = Secrets([KEY]).scrub(holding(f"use {KEY}"))
    assert scrubbed == holding(f"use {MARK}")
    assert type(scrubbed) is type(holding(""))
