"""Formats and multiples in JSON Schemas."""

import json
import subprocess
import sys

import pytest
from support.checks import ERROR, FAIL, PASS, compiled, status

from forjinn_spec.diagnostics import Refused

FORMATS = [
    ("date", "2024-02-29", "2023-02-29"),
    ("date-time", "2024-05-01T10:00:00Z", "tomorrow"),
    ("time", "10:00:00+02:00", "noon"),
    ("duration", "P3DT4H", "three days"),
    ("email", "ada+x@example.com", "write to ada@example.com"),
    ("idn-email", "аня@пример.рф", "@"),
    ("hostname", "example.com", "not a host"),
    ("hostname", "localhost", ""),
    ("idn-hostname", "пример.рф", "not a host"),
    ("ipv4", "192.0.2.1", "192.0.2.256"),
    ("ipv6", "2001:db8::1", "2001:::1"),
    ("uri", "https://example.com/a?b=1", "not a uri"),
    ("uri-reference", "/a/b", "a b"),
    ("iri", "https://example.com/é", "not an iri"),
    ("iri-reference", "/é", "a b"),
    ("uri-template", "/orders/{id}", "/orders/{id"),
    ("json-pointer", "/a/0", "a"),
    ("relative-json-pointer", "1/a", "/a"),
    ("regex", "a+", "("),
    ("uuid", "123e4567-e89b-12d3-a456-426614174000", "123"),
]


@pytest.mark.parametrize("draft", ["", "$schema: 'http://json-schema.org/draft-07/schema#', "])
@pytest.mark.parametrize("name, good, bad", FORMATS)
def test_every_format_is_checked(draft, name, good, bad):
    line = f"json_schema: {{{draft}items: {{format: {name}}}}}"
    assert status(line, json.dumps([good])) is PASS
    assert status(line, json.dumps([bad])) is FAIL


@pytest.mark.parametrize(
    "schema",
    [
        "{format: emial}",
        "{properties: {format: {format: emial}}}",
        "{items: {anyOf: [{not: {format: emial}}]}}",
        "{$defs: {a: {additionalProperties: {format: emial}}}}",
    ],
)
def test_an_unknown_format_is_refused_with_the_nearest_name(schema):
    with pytest.raises(Refused, match='did you mean "email"'):
        compiled(f"json_schema: {schema}")


@pytest.mark.parametrize(
    "schema, answer, expected",
    [
        ("{properties: {format: {type: string}}}", '{"format": "pdf"}', PASS),
        ("{const: {format: pdf}}", '{"format": "pdf"}', PASS),
        ("{type: object, default: {format: pdf}}", "{}", PASS),
        ("{$ref: '#/x-parts/a', x-parts: {a: {format: emial}}}", '"x"', ERROR),
        ("{multipleOf: 0.01}", "19.99", PASS),
        ("{multipleOf: 0.01}", "-0.07", PASS),
        ("{multipleOf: 0.01}", "1e300", PASS),
        ("{multipleOf: 0.01}", '"text"', PASS),
        ("{multipleOf: 0.1}", "0.3", PASS),
        ("{multipleOf: 0.01}", "19.995", FAIL),
        ("{multipleOf: 0.01}", "19.990000001", FAIL),
        ("{multipleOf: 0.01}", "1e999", FAIL),
        ("{multipleOf: 0.3}", "100000000000000000000", FAIL),
        ("{multipleOf: 5}", "12", FAIL),
    ],
)
def test_schemas(schema, answer, expected):
    assert status(f"json_schema: {schema}", answer) is expected


def test_slow_format_libraries_are_imported_only_for_their_format():
    program = """
import sys
from forjinn_spec.spec.validation import _validator_class
from forjinn_spec.checks.json_schemas import violations
_validator_class()
assert violations({"format": "date-time"}, "tomorrow")
assert not {"rfc3987_syntax", "lark", "isoduration", "arrow"} & set(sys.modules)
assert violations({"format": "duration"}, "soon")
assert not violations({"format": "duration"}, "P1D")
assert violations({"format": "iri"}, "not an iri")
assert not violations({"format": "iri"}, "https://example.com")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
