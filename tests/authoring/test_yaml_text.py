"""Text written into a spec."""

from hypothesis import given
from support.strategies import ANY_TEXT

from forjinn_spec.authoring.yaml_text import inline
from forjinn_spec.diagnostics import Problems
from forjinn_spec.spec.templates import Scope
from forjinn_spec.spec.yaml_tree import parse_yaml


@given(ANY_TEXT.filter(lambda text: "\ud800" not in text and "\r" not in text))
def test_text_that_we_write_into_a_spec_reads_back_the_same(text):
    problems = Problems()
    tree = parse_yaml(f"a: {inline(text)}\nb: {inline([text])}", "a", problems)
    assert [Scope(problems).text(node) for node in (tree.values["a"], tree.each("b")[0])] == [text, text]
