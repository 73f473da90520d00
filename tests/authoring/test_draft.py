"""`draft` writes a case from a reply."""

import os
from pathlib import Path

import pytest
from support import flow, write

from forjinn_spec import load


def test_draft_makes_a_case_that_passes_and_notices_things(cli, demo):
    assert cli("draft", ["Please refund order A-17"], f"--chatflow {flow(2)} --into new/deep/a.yaml").code == 0
    text = Path("new/deep/a.yaml").read_text()
    for line in (
        'contains: "42.5"',
        "with: {order_id: A-17, amount: 42.5}",
        "path: [Start, Order Agent]",
        "max_tokens: 700",
    ):
        assert line in text
    assert cli("run new --record").code == 0
    assert "would not notice" not in cli("weak new").out


CASE = "- prompt: Hi  # why\n  expect: [not_empty]\n"
LAYOUTS = [
    f"# top\nchatflow: {flow(1)}\ncases:\n{CASE}",
    f"chatflow: {flow(2)}\r\ncases:\r\n    - prompt: Hi\r\n      expect: [not_empty]",
    f"---\ncases:\n{CASE}\n# the flow\nchatflow: {flow(1)}\n...\n",
    f"chatflow: {flow(1)}\ncases:  # none yet\n",
    "# only a comment\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("before", LAYOUTS)
def test_draft_keeps_every_line_that_was_there(cli, demo, before, encoding):
    path = write("specs/a.yaml", before.encode(encoding))
    prompts = ["My name is Zoë: {{ x }} #1 {% y", "no"]
    for _ in range(2):
        assert cli("draft", prompts, f"--chatflow {flow(1)} --into specs/a.yaml").code == 0
    after = path.read_bytes().decode(encoding)
    remaining = iter(after.splitlines())
    assert all(line in remaining for line in before.splitlines())
    assert after.count("\r\n") in (0, after.count("\n"))
    assert [turn.message.prompt for turn in load().cases[-1].turns] == prompts
    assert cli("run").code == 0


def test_draft_writes_nothing_without_a_reply_or_into_a_broken_file(cli, demo):
    assert (cli(f"draft [crash] --chatflow {flow(1)} --into a.yaml").code, os.listdir()) == (3, [])
    broken = write("a.yaml", "cases:\n  - promt: a\n")
    assert (cli(f"draft Hi --chatflow {flow(1)} --into a.yaml").code, broken.read_text()) == (
        2,
        "cases:\n  - promt: a\n",
    )


@pytest.mark.parametrize("asked", ["Hello", "--from questions.txt"])
@pytest.mark.parametrize(
    ("number", "settings", "warns"), [(2, "", True), (2, "unmocked: block\n", False), (1, "", False)]
)
def test_draft_warns_of_tools_that_could_really_run(cli, demo, asked, number, settings, warns):
    write("questions.txt", "Hello\n")
    write("a.yaml", f"chatflow: {flow(number)}\n{settings}")
    assert ("could really run" in cli(f"draft {asked} --into a.yaml").out) is warns
