"""Hypothesis strategies that the property tests share."""

from hypothesis import strategies as st

MARKUP = st.sampled_from(
    ["<script>", "</pre>", "]]>", '"', "'", "&", "\0", "\x1b", "\ud800", "\uffff", "{{", "{%", "\r", ": ", " #"]
)
ANY_TEXT = st.lists(st.one_of(MARKUP, st.text(max_size=4)), max_size=6).map("".join)
