"""A pattern from a spec can neither hang a run nor fill its memory."""

import pytest
from support.checks import ERROR, status

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.patterns import Pattern


@pytest.mark.parametrize("source", ["a{100}", "a{100}b{100}", "(a{10}){10}", "(a){100}", "(a{0,5}){100}"])
def test_repeats_up_to_the_limit_are_accepted(monkeypatch, source):
    monkeypatch.setattr(limits, "PATTERN_REPEATS", 100)
    assert Pattern(source).source == source


@pytest.mark.parametrize("source", ["a{101}", "a{101}b{2}", "(a{11}){10}", "((a){11}){10}", "((a){101}){0,5}"])
def test_repeats_beyond_the_limit_are_refused(monkeypatch, source):
    monkeypatch.setattr(limits, "PATTERN_REPEATS", 100)
    with pytest.raises(Invalid):
        Pattern(source)


@pytest.mark.parametrize("line", ["not_matches: '(a|aa)+$'", "json_schema: {pattern: '(a|aa)+$'}"])
def test_a_runaway_pattern_is_an_error(monkeypatch, line):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.01)
    assert status(line, '"' + "a" * 60 + '!"') is ERROR
