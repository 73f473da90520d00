"""Replaying what an earlier version recorded."""

import re

import pytest
from support.judged import EARLIER, TURN, Scripted, items, marks

from forjinn_spec import Status, Subject
from forjinn_spec.agents.recordings import Recordings
from forjinn_spec.checks.judged.edition import NEWEST
from forjinn_spec.checks.judged.first_edition import FIRST
from forjinn_spec.checks.judged.general import Correct
from forjinn_spec.checks.judged.grounding import Faithful
from forjinn_spec.checks.judged.prompting import Prompter
from forjinn_spec.checks.subject import Helpers, Missing
from forjinn_spec.judges.client import JudgeClient

FOUR_CLAIMS = items("a", "b", "c", "d")
ONE_UNSUPPORTED = [FOUR_CLAIMS, marks("yyyn")]


@pytest.fixture
def recordings(tmp_path):
    return Recordings(tmp_path)


def subject(backend, recordings):
    return Subject((TURN,), (EARLIER,), Helpers(JudgeClient(backend, recordings, str)))


def record(check, edition, script, recordings):
    check.measure(Prompter(subject(Scripted(*script), recordings), edition=edition))


def replay(check, recordings):
    return check.evaluate(subject(None, recordings))


def test_a_bare_check_keeps_the_default_that_it_was_recorded_with(recordings):
    record(Faithful(), FIRST, ONE_UNSUPPORTED, recordings)
    found = replay(Faithful(), recordings)
    assert (found.status, found.score, found.threshold) == (Status.PASS, 0.75, 0.7)


def test_at_least_beats_the_earlier_default(recordings):
    record(Faithful(), FIRST, ONE_UNSUPPORTED, recordings)
    assert replay(Faithful(at_least=1), recordings).status is Status.FAIL


def test_the_verdict_says_so_once(recordings):
    record(Faithful(), FIRST, ONE_UNSUPPORTED, recordings)
    assert replay(Faithful(), recordings).found.count("of an earlier version") == 1


def test_bare_correct_is_replayed_with_its_earlier_formula(recordings):
    record(Correct(at_least=0.7), FIRST, [*ONE_UNSUPPORTED, items("e"), marks("y")], recordings)
    assert replay(Correct(), recordings).score == pytest.approx(6 / 7)


def test_the_newest_recording_wins(recordings):
    record(Faithful(), FIRST, ONE_UNSUPPORTED, recordings)
    record(Faithful(), NEWEST, ONE_UNSUPPORTED, recordings)
    found = replay(Faithful(), recordings)
    assert found.status is Status.FAIL
    assert "earlier version" not in found.found


def test_a_live_run_asks_anew(recordings):
    record(Faithful(), FIRST, ONE_UNSUPPORTED, recordings)
    assert Faithful().evaluate(subject(Scripted(*ONE_UNSUPPORTED), recordings)).status is Status.FAIL


def test_a_skip_from_an_earlier_recording_keeps_its_call(recordings):
    with pytest.raises(Missing, match="states no fact"):
        record(Faithful(), FIRST, [items()], recordings)
    found = replay(Faithful(), recordings)
    assert found.status is Status.SKIP
    assert [call.earlier_edition for call in found.judge_calls] == [True]


def test_what_no_edition_recorded_is_an_error(recordings):
    found = replay(Faithful(), recordings)
    assert found.status is Status.ERROR
    assert found.found == "the judge's reply to this check was not recorded, or the check has changed"


@pytest.mark.parametrize("form", [NEWEST.label_form, NEWEST.score_form, NEWEST.per_item_form, NEWEST.user_form])
def test_todays_forms_show_no_sample_verdict(form):
    assert re.findall(r'"(?:verdict|score)": "?(.)', form) == ["<"]
