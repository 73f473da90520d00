import pytest

from forjinn_spec.authoring.yaml_edits import YamlEdits
from forjinn_spec.authoring.yaml_places import Places


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("é: 😀\na: x  # why\n", "x"),
        ("a: [x, y ]  # why\n", "[x, y ]"),
        ("a:\n  b: x\n  # why\nc: y\n", "b: x"),
        ("b: &same x\na: *same\n", "*same"),
        ("a: |\n  x\n\nb: y\n", "|\n  x"),
        ("a: |+\n  x\n\nb: y\n", "|+\n  x\n"),
        ("a:\n", ""),
    ],
)
def test_a_value_ends_at_its_last_character(text, typed):
    written = Places(text).find(("a",))
    assert text[written.start : written.end] == typed


def test_a_new_key_takes_no_blank_line_from_the_text_above_it():
    edits = YamlEdits("- prompt: |+\n    x\n\n  tags: a\n")
    edits.put((0,), "reference", "y", order=("reference", "tags"))
    assert edits.text == "- prompt: |+\n    x\n\n  reference: y\n  tags: a\n"
