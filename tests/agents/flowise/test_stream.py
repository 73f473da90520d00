"""A stream that is split or cut at any byte."""

from contextlib import suppress

import parsers
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import capture

from forjinn_spec import NoVerdict, codec
from forjinn_spec.agents.flowise.replies import Memory, read_reply


def body(name):
    return capture(name)[0]["response"]["body"].encode()


@given(
    st.sampled_from(["unicode", "tools", "loop", "approve"]),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.lists(st.integers(0, 9000)),
)
def test_any_split_of_a_stream_gives_the_same_reply(name, line_end, cuts):
    data = body(f"{name}.stream").replace(b"\n", line_end)
    cuts = sorted(cuts)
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
