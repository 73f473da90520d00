import pytest

from forjinn_spec.authoring.settings_text import with_entry
from forjinn_spec.diagnostics import Refused

HOST, JUDGE, ALIAS = ("host",), ("judge",), ("chatflows", "b")


@pytest.mark.parametrize(
    ("before", "path", "value", "after"),
    [
        ("", HOST, "demo", "host: demo\n"),
        ("# é", HOST, "demo", "# é\nhost: demo\n"),
        ("# é😀\nhost:   'x'  # why\njobs: 2", HOST, "demo", "# é😀\nhost: demo  # why\njobs: 2"),
        ("jobs: 2\r\n# end\r\n", ALIAS, "y", "jobs: 2\r\nchatflows:\r\n  b: y\r\n# end\r\n"),
        ("---\n  jobs: 2\n...\n", HOST, "demo", "---\n  jobs: 2\n  host: demo\n...\n"),
        ("chatflows:\n    a: x # a\n\n# z\njobs: 2\n", ALIAS, "y",
         "chatflows:\n    a: x # a\n    b: y\n\n# z\njobs: 2\n"),
        ("chatflows: {a: x}\n", ALIAS, "y", "chatflows: {b: y, a: x}\n"),
        ("chatflows: {}\n", ALIAS, "y", "chatflows: {b: y}\n"),
        ("{jobs: 2}", ALIAS, "y", "{chatflows: {b: y}, jobs: 2}"),
        ("chatflows:\n  b: y\n  a: x\n", ALIAS, None, "chatflows:\n  a: x\n"),
        ("chatflows: {b: y, a: x}\n", ALIAS, None, "chatflows: {a: x}\n"),
        ("chatflows:\n  b: y  # old\njobs: 2\n", ALIAS, None, "# old\njobs: 2\n"),
        ("judge: # one\n  openai:\n    # two\n    model: 'a #b'\n# three\n", JUDGE, "local",
         "# one\n# two\njudge: local\n# three\n"),
        ("jobs: 2\njudge: local\nplugins: [a.py]\n", JUDGE, None, "jobs: 2\nplugins: [a.py]\n"),
        ("host: >- # why\n  x\n\njobs: 2\n", HOST, "demo", "# why\nhost: demo\n\njobs: 2\n"),
        ("chatflow: &a x\nchatflows:\n  a: *a\njobs: 2\n", ALIAS, "y",
         "chatflow: &a x\nchatflows:\n  a: *a\n  b: y\njobs: 2\n"),
        ("a: |+\r\n  x\r\n\r\n# end\r\n", HOST, "demo", "a: |+\r\n  x\r\n\r\nhost: demo\r\n# end\r\n"),
        ("jobs: 2", JUDGE, None, "jobs: 2"),
        ("", HOST, "x\nplugins: [a.py]", 'host: "x\\nplugins: [a.py]"\n'),
    ],
)  # fmt: skip
def test_only_the_entry_changes(before, path, value, after):
    assert with_entry(before, path, value) == after


def test_a_change_that_would_reach_another_entry_is_refused():
    with pytest.raises(Refused, match="cannot be changed safely"):
        with_entry("judge: &same local\njudges: {strict: *same}\n", JUDGE, None)


@pytest.mark.parametrize("value", ["y", None])
@pytest.mark.parametrize("text", ["chatflows: [a]", "chatflows: a", "- a", "a"])
def test_an_entry_is_refused_where_there_is_no_mapping(text, value):
    with pytest.raises(Refused, match="cannot be changed safely"):
        with_entry(text, ALIAS, value)


def test_plugins_are_never_edited():
    with pytest.raises(ValueError, match="plugins"):
        with_entry("", ("plugins",), "a.py")
