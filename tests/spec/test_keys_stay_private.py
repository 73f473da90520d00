"""Keys and rows appear in no error, help text or public report."""

import pydoc
from pathlib import Path

import pytest
from support import report, write

import forjinn_spec

KEY = "k3y-9f8e7d6c5b4a"


@pytest.mark.parametrize("target", [".env", ".git/config", "../outside.txt"])
@pytest.mark.parametrize(
    "link, case",
    [
        ("z.yaml", "prompt: a"),
        ("z.csv", "prompt: a"),
        ("z.jsonl", "prompt: a, each: z.jsonl"),
        ("z.txt", "prompt: a, attach: z.txt"),
        ("z.json", "trace: '*.json'"),
    ],
)
def test_a_link_to_a_hidden_or_outside_file_is_refused_unread(cli, demo, target, link, case):
    write("specs/a.yaml", f"chatflow: chat\ncases: [{{{case}, expect: [not_empty]}}]")
    Path("specs", link).symlink_to(write(target, f"prompt,KEY={KEY}\na,b\n").resolve())
    done = cli("validate")
    assert done.code == 2
    assert "hidden file" in done.out or "outside the project" in done.out
    assert KEY not in done.out


def test_a_spec_in_a_hidden_folder_can_be_named(cli):
    write(".checks/a.yaml", "cases: [{given: {answer: a}, expect: [not_empty]}]")
    assert cli("validate .checks").code == 0


@pytest.mark.parametrize(
    "file, text",
    [
        ("specs/a.yaml", f"key: {KEY}"),
        ("specs/a.csv", f"prompt,{KEY}\na,b"),
        ("forjinn.yaml", f"api_key: {KEY}"),
        ("specs/a.yaml", f"cases:\n- given: {{answer: a}}\n  expect:\n  - not_contains: {KEY}, b"),
    ],
)
def test_mistakes_and_warnings_are_scrubbed(cli, monkeypatch, file, text):
    monkeypatch.setenv("FORJINN_API_KEY", KEY)
    write(file, text)
    out = cli("validate").out
    assert "[secret]" in out
    assert KEY not in out


@pytest.mark.parametrize("name", forjinn_spec.__all__)
def test_help_does_not_print_the_environment(monkeypatch, name):
    monkeypatch.setenv("ANY_VARIABLE", KEY)
    assert KEY not in pydoc.render_doc(getattr(forjinn_spec, name))


def test_public_reports_hold_no_tag_or_name_from_a_cell(cli, demo):
    write("specs/rows.csv", "who\nzelda\n")
    write("specs/zelda.json", '[{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]')
    case = "{each: rows.csv, trace: '{{ who }}.json', tags: [typed, 'for-{{ who }}'], expect: [contains: c]}"
    write("specs/a.yaml", f"cases: [{case}]")
    write("specs/b.csv", "conversation,prompt,tags,contains\nzelda,hi,zelda,nothing\n")
    done = cli("run --chatflow chat --public --json out.json --junit out.xml --html out.html --markdown out.md")
    written = "".join(path.read_text("utf-8") for path in Path().glob("out.*"))
    assert "zelda" not in done.out + written
    assert list(report()["summary"]["by_tag"]) == ["typed"]
