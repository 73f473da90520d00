"""Each of our parsers as a function of bytes that may raise nothing: for the property tests and for bench/fuzz.py."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path

from forjinn_spec import codec
from forjinn_spec.agents.flowise.replies import Memory, read_reply
from forjinn_spec.agents.flowise.stream import Stream
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.judged import replies
from forjinn_spec.checks.subject import Unusable
from forjinn_spec.diagnostics import Problems, Refused
from forjinn_spec.files import decode
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.cases import Choices
from forjinn_spec.spec.compiler import Compiler
from forjinn_spec.spec.file_access import Folder
from forjinn_spec.spec.settings import load_settings
from forjinn_spec.traces.detect import trace_in

ROOT = Path(__file__).resolve().parents[1]


@cache
def _settings():
    return load_settings(ROOT / "forjinn.yaml")


def _compile(name, data):
    """In the working folder."""
    here = Path.cwd().resolve()
    problems = Problems()
    (path := here / name).write_bytes(data)
    try:
        compiler = Compiler(_settings(), Catalog(), Choices(chatflow="chat"), lambda file: trace_in("{}", file.name))
        cases = compiler.file(path, name, Folder(here, here), problems)
        problems.settle()
    except Refused as refusal:
        assert str(refusal)
    else:
        assert all(case.info.checks for case in cases), "a case without a check was let through"


def spec(data):
    _compile("a.yaml", data)


def table(data):
    _compile("a.csv", data)


def reply_of(chunks):
    parser = Stream()
    for chunk in chunks:
        parser.feed(chunk)
    return read_reply(parser.whole(), Memory())


def stream(data):
    with suppress(NoVerdict):
        codec.loads(codec.dumps(reply_of([data[:7], data[7:]])))


def trace(data):
    with suppress(Refused):
        codec.loads(codec.dumps(trace_in(decode(data, "t"), "t").exchange))


def judge_reply(data):
    text = data.decode("utf-8", "replace")
    for read in (
        lambda value: replies.label_in(value, ("yes", "no")),
        lambda value: replies.score_in(value, 10),
        lambda value: replies.texts_in(value, "items"),
        lambda value: replies.verdicts_in(value, 2, ("yes", "no")),
    ):
        with suppress(Unusable):
            read(value := replies.final_object(text, '{"verdict": "yes"}'))
            replies.reason_in(value)


def _bodies(pattern):
    files = sorted((ROOT / "tests/captures").glob(pattern))
    return [json.loads(file.read_bytes())["exchanges"][-1]["response"]["body"].encode() for file in files]


def seeds(parser):
    """Whole, valid inputs to start from."""
    if parser is spec:
        return [
            file.read_bytes() for folder in ("specs", "examples") for file in sorted((ROOT / folder).rglob("*.yaml"))
        ]
    if parser is table:
        wide = b'sep=;\nName;Question;Tags;words;calls_tool;approve\nx;"a ""b""";p, q;{max: 3};{name: t};\n'
        return [(ROOT / "examples/spreadsheet/faq.csv").read_bytes(), wide]
    if parser is stream:
        return _bodies("[clt]*.stream.json")
    if parser is trace:
        from support.traces import FORMATS

        fixtures = [
            json.loads((ROOT / f"tests/fixtures/frameworks/{n}.json").read_bytes()) for n in ("langchain", "vercel_ai")
        ]
        made = [
            *FORMATS.values(),
            *(fixture["result"] for fixture in fixtures),
            {"evalforge_version": "1", "steps": [{}]},
        ]
        return [
            *(json.dumps(each).encode() for each in made),
            (ROOT / "examples/traces/refund.json").read_bytes(),
            *_bodies("[ak]*.json.json"),
        ]
    marks = b'{"verdicts": [{"item": 1, "verdict": "yes"}, {"item": 2, "verdict": "no"}], "items": ["a"], "score": 3}'
    return [b'<think>a</think> So: ```json\n{"reason": "b", "verdict": "no"}\n```', marks]


PARSERS = [spec, table, stream, trace, judge_reply]
