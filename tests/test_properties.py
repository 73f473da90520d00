"""Seeded properties."""

import json
from contextlib import suppress
from xml.etree import ElementTree

import parsers
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from support import capture

from forjinn_spec import NoVerdict, Status, codec
from forjinn_spec.agents.flowise.replies import Memory, read_reply
from forjinn_spec.analysis.summary import summarise
from forjinn_spec.authoring.yaml_text import inline
from forjinn_spec.diagnostics import Problems, Span
from forjinn_spec.model import NodeRun, ToolCall, Verdict
from forjinn_spec.reports.writing import report_text
from forjinn_spec.results import Attempt, CaseInfo, CaseResult, Run, RunInfo, TurnResult
from forjinn_spec.spec.templates import Scope
from forjinn_spec.spec.yaml_tree import parse_yaml

MARKUP = st.sampled_from(
    ["<script>", "</pre>", "]]>", '"', "'", "&", "\0", "\x1b", "\ud800", "\uffff", "{{", "{%", "\r", ": ", " #"]
)
ANY_TEXT = st.lists(st.one_of(MARKUP, st.text(max_size=4)), max_size=6).map("".join)
LEAVES = st.one_of(
    st.none(), st.booleans(), st.integers(-2, 2), st.floats(-2, 2), st.sampled_from(["", " ", "a", "{{", "yes"])
)


def body(name):
    return capture(name)[0]["response"]["body"].encode()


@given(
    st.sampled_from(["unicode", "tools", "loop", "approve"]),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.lists(st.integers(0, 9000)),
)
def test_any_split_of_a_stream_gives_the_same_reply(name, line_end, cuts):
    data, cuts = body(f"{name}.stream").replace(b"\n", line_end), sorted(cuts)
    chunks = [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert parsers.reply_of(chunks) == parsers.reply_of([body(f"{name}.stream")])


@pytest.mark.parametrize("name", ["unicode.stream", "chatty.stream", "classic-stream.stream", "unicode.json"])
def test_a_reply_cut_at_any_byte_is_an_error_or_the_whole(name):
    def read(data):
        return parsers.reply_of([data]) if "stream" in name else read_reply(codec.loads(data), Memory())

    whole = read(data := body(name))
    for end in range(len(data)):
        with suppress(NoVerdict, ValueError):
            assert read(data[:end]) == whole


def reports_with(text):
    verdict = Verdict(Status.FAIL, text, text, text, check="c", span=Span(text, 1, 1, 1, text))
    turn = TurnResult(
        text, text, (verdict,), (ToolCall(text, {text: text}, text),), nodes=(NodeRun(text),), sources=(text, "x")
    )
    result = CaseResult(
        CaseInfo(text, text, suite=text, tags=(text,)), Status.FAIL, text, (Attempt(Status.FAIL, (turn,)),)
    )
    run = Run(RunInfo("id", "2031-04-05", name=text, host=text), [result])
    return ["".join(report_text(kind, run, summarise(run.results))).encode() for kind in ("junit", "html")]


@settings(max_examples=40)
@given(ANY_TEXT)
def test_any_text_gives_valid_junit_and_inert_html(text):
    def shape(page):
        return [(part.tag, sorted(part.attrib)) for part in etree.HTML(page).iter()]

    junit, page = reports_with(f"a{text}")
    assert len(ElementTree.fromstring(junit).findall(".//failure")) == 1
    assert shape(page) == shape(reports_with("plain")[1])


@pytest.mark.parametrize("parser", parsers.PARSERS)
@settings(max_examples=150)
@given(st.data())
def test_damaged_input_is_read_or_refused_and_never_a_traceback(parser, data):
    damaged = bytearray(data.draw(st.sampled_from(parsers.seeds(parser))))
    pieces = st.one_of(
        st.binary(max_size=2), st.sampled_from([b": ", b"- ", b"\n", b"  ", b"[]", b"{}", b"{{", b'"', b"*a", b"null"])
    )
    for at, cut, piece in data.draw(
        st.lists(st.tuples(st.integers(0, len(damaged)), st.integers(0, 12), pieces), max_size=4)
    ):
        damaged[at : at + cut] = piece
    assert parser(bytes(damaged)) is None


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(item)


@settings(max_examples=400)
@given(st.data())
def test_a_trace_or_reply_with_any_value_anywhere_is_read_or_refused(data):
    trace = json.loads(data.draw(st.sampled_from(parsers.seeds(parsers.trace))))
    holder, key = data.draw(st.sampled_from(list(places(trace))))
    holder[key] = data.draw(st.one_of(LEAVES, st.lists(LEAVES, max_size=2), st.dictionaries(st.just("type"), LEAVES)))
    assert parsers.trace(json.dumps(trace).encode()) is None


@given(ANY_TEXT.filter(lambda text: "\ud800" not in text and "\r" not in text))
def test_text_that_we_write_into_a_spec_reads_back_the_same(text):
    problems = Problems()
    tree = parse_yaml(f"a: {inline(text)}\nb: {inline([text])}", "a", problems)
    assert [Scope(problems).text(node) for node in (tree.values["a"], tree.each("b")[0])] == [text, text]
