"""The reading of answers in a whole run: `save`, the project's default, and the warning about earlier replies."""

import pytest
from support import spec, statuses, write


@pytest.mark.parametrize(
    "answer, source, value",
    [
        ("Order **A-17** left", r"matches: 'Order (\S+)'", "A-17"),
        ("Order **A-17** left", r"matches: 'Order (\S+)', as_written: true", "**A-17**"),
        ("**Order:** A‑17", r"matches: 'Order: (A-\d+)'", "A-17"),
        ("A‑17", r"matches: '[A-Z\d-]+'", "A-17"),
        ("Edit __init__ first", r"matches: 'Edit (\S+)'", "__init__"),
        ("Code: ~~A-17~~ B-18", r"matches: 'Code: .*?(\w-\d+)'", "B-18"),
        ("[here](https://example.com/a)", r"matches: 'https[^)]+'", "https://example.com/a"),
    ],
)
def test_the_saved_value(cli, agent, answer, source, value):
    first = f"{{prompt: '{answer}', save: {{id: {{{source}}}}}}}"
    spec(f"turns: [{first}, {{prompt: '{{{{ id }}}}', expect: [not_empty]}}]")
    cli("run")
    assert agent.posts[-1].question == value


@pytest.mark.parametrize("source", ["as_written: true", "matches: a, json: b"])
def test_save_takes_a_pattern_or_a_path(cli, agent, source):
    spec(f"prompt: a, save: {{id: {{{source}}}}}, expect: [not_empty]")
    assert cli("run").code == 2


def test_the_settings_give_a_default_that_a_check_can_overrule(cli, agent):
    write("forjinn.yaml", "as_written: true")
    spec(
        "name: a, prompt: '**Yes**', expect: [{equals: 'Yes'}]",
        "name: b, prompt: '**Yes**', expect: [{equals: {text: 'Yes', as_written: false}}]",
    )
    cli("run --json out.json")
    assert statuses() == ["FAIL", "PASS"]


@pytest.mark.parametrize(
    "first, last, status, warns",
    [("tulip", "rose", "PASS", True), ("rose", "rose", "PASS", False), ("tulip", "tulip", "FAIL", False)],
)
def test_not_warns_when_only_an_earlier_reply_has_the_text(cli, agent, first, last, status, warns):
    spec(f"turns: [{{prompt: {first}}}, {{prompt: {last}}}], expect: [{{not: {{contains: tulip}}}}]")
    done = cli("run --json out.json")
    assert statuses() == [status]
    assert ("reads only the last reply" in " ".join(done.out.split())) is warns
