"""Each marker is held against the sentence that it belongs to, however it is written."""

import pytest
from support.judged import Scripted, judged, marks

from forjinn_spec import Reply, Status
from forjinn_spec.checks.judged.citations import cited_sentences
from forjinn_spec.model import Exchange


def turn(answer):
    return (Exchange("Which colours?", Reply(answer, sources=("First.", "Second.", "Third."))),)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Red [1]. Plain. Blue. [2]", ["Red [1].", "Blue. [2]"]),
        ("Red.\n[1]\nBlue.\n\n[2], [3]", ["Red. [1]", "Blue. [2], [3]"]),
        ("Red. [^1] Blue. [^2]", ["Red. [1]", "Blue. [2]"]),
        ("Red.[^1] Blue.[^2]", ["Red.[1]", "Blue.[2]"]),
        ("Red. [1; 2] Blue.", ["Red. [1, 2]"]),
        ("Red. ([1]) Blue.", ["Red. [1]"]),
        ("Red [1-3].", ["Red [1, 2, 3]."]),
        ("Red [1, 2\u20133].", ["Red [1, 2, 3]."]),
        ("Red [Source 2]. Blue [doc3].", ["Red [2].", "Blue [3]."]),
        ("红色。[1]蓝色。【2】", ["红色[1]。", "蓝色[2]。"]),
        ("It was red [2020-2024], on [2024-01-05].", []),
        ("Red.\n**Sources:** [1], [2]", []),
        ("[1]", []),
    ],
)
def test_markers_stay_with_their_sentence(answer, expected):
    assert cited_sentences(answer) == expected


def test_the_judge_is_shown_the_sentence_before_a_lone_marker():
    judge = Scripted(marks("n"))
    assert judged("citations_hold", judge, turn("It is red.\n[1]")).status is Status.FAIL
    assert "[1] It is red." in judge.prompts[0]


def test_a_range_past_the_last_source_fails():
    verdict = judged("citations_hold", Scripted(marks("y")), turn("It is red [3-4]."))
    assert "there is no source 4" in verdict.found


def test_a_list_of_sources_alone_is_no_pass():
    assert judged("citations_hold", Scripted(), turn("It is red.\nSources: [1]")).status is Status.SKIP
