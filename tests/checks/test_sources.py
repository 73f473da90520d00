"""Checks on sources and attachments."""

import pytest
from support.checks import FAIL, PASS, SKIP, status

from forjinn_spec import Reply
from forjinn_spec.model import Attachment

POLICY = ("Refunds are available within 30 days.", "We open at nine.")
NOTE = Attachment("note.txt", "On Tuesday")
SCAN = Attachment("scan.pdf", " ")
IMAGE = Attachment("cat.png")


def sourced(answer):
    return Reply(answer, sources=POLICY)


def attached(*files):
    return Reply("Read.", attachments=files)


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("sources_contain: [30 days, nine]", sourced("Yes"), PASS),
        ("sources_contain: [30 days, ten]", sourced("ten"), FAIL),
        ("sources_contain: nine", [sourced("Yes"), Reply("Yes")], PASS),
        ("sources_contain: nine", Reply("Yes", sources=()), FAIL),
        ("sources_contain: nine", Reply("Yes"), SKIP),
        ("source_count: 4", [sourced("Yes"), sourced("Yes")], PASS),
        ("source_count: 0", Reply("Yes", sources=()), PASS),
        ("source_count: 0", Reply("Yes"), SKIP),
        ("quotes_sources", sourced('"Refunds are available within 30 days!"'), PASS),
        ("quotes_sources", sourced('"Refunds are available within 30 days" and "we never close at all"'), FAIL),
        ("quotes_sources", sourced("«We never close at all»"), FAIL),
        ("quotes_sources", sourced('"We open at ten"'), SKIP),
        ("quotes_sources", Reply('"We never close at all"'), SKIP),
    ],
)
def test_sources(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("attachment_contains: Tuesday", [attached(IMAGE, NOTE), attached()], PASS),
        ("attachment_contains: Monday", attached(NOTE), FAIL),
        ("attachment_contains: Tuesday", attached(IMAGE), SKIP),
        ("attachment_uploaded", attached(NOTE, IMAGE), PASS),
        ("attachment_uploaded", attached(NOTE, SCAN), FAIL),
        ("attachment_uploaded", attached(), SKIP),
        ("attachment_uploaded: note.txt", attached(NOTE, SCAN), PASS),
        ("attachment_uploaded: other.txt", attached(NOTE), FAIL),
    ],
)
def test_attachments(line, conversation, expected):
    assert status(line, conversation) is expected
