"""The local page, served by the real command."""

import json
import os
import re
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect
from support import chat_reply, spec, write
from support.page import press_on, shot


@pytest.fixture
def address(cli, spawn):
    cli("init")
    return re.search(r"http://\S+", spawn("ui --no-browser").stdout.readline())[0]


@pytest.mark.slow
def test_from_nothing_to_a_trusted_case_by_keyboard(page, address):
    def button(name):
        return page.get_by_role("button", name=name, exact=True)

    def screen(name):
        return page.get_by_role("navigation", name="Screens").get_by_role("link", name=name)

    page.goto(address)
    shot(page, "specs")
    press_on(page, page.get_by_role("main").get_by_role("link", name="New case"))
    expect(page.get_by_label("Message")).to_be_focused()
    shot(page, "chat-empty")
    press_on(page, page.locator("select[name=chatflow]"), "o")
    for number, prompt in enumerate(("Where is order A-17?", "Please refund A-17"), 1):
        press_on(page, page.get_by_label("Message"), "End")
        page.keyboard.type(prompt + "\n")
        expect(page.locator(".bubble.agent")).to_have_count(number)
    expect(page.locator(".timeline").last).to_contain_text("Order Agent")
    for line in ("contains: {text: shipped", "tool_order"):
        press_on(page, page.locator(f"[type=checkbox][value^='{line}']").first, "Space")
    press_on(page, button("Add a check").last)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("mentions\n")
    expect(page.locator("[name='own1.option.text']")).to_be_focused()
    page.keyboard.type("Refunded")
    shot(page, "chat")
    press_on(page, button("Add check"))
    expect(page.locator(".check-list .sentence")).to_contain_text("Refunded")
    press_on(page, page.locator("input[name=name]"), "End")
    page.keyboard.type("Refunds an order\n")

    press_on(page, button("Run it"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Passed.")
    assert len(re.findall("- (contains|tool_order)", Path("specs/cases.yaml").read_text())) == 3
    press_on(page, screen("Cases"))
    press_on(page, button("Run all"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Passed.")

    press_on(page, screen("Cases"))
    press_on(page, page.get_by_role("link", name="Edit specs/cases.yaml"))
    press_on(page, page.get_by_label("The file's text"), "Control+End")
    page.keyboard.type("          - contians: voucher")
    expect(page.locator("#problems")).to_contain_text('did you mean "contains"?')
    shot(page, "edit")
    page.keyboard.press("Shift+Home")
    page.keyboard.type("          - contains: voucher")
    expect(page.locator("#problems")).to_have_text("No mistakes.")
    press_on(page, button("Save"))
    expect(page.locator("#state")).to_have_text("Saved.")
    press_on(page, screen("Cases"))
    press_on(page, button("Run all"))
    expect(page.locator(".checks > .FAIL")).to_contain_text('expected the answer to contain "voucher"')
    shot(page, "run")

    press_on(page, screen("History"))
    expect(page.locator(".rates circle")).to_have_count(2)
    shot(page, "history")
    press_on(page, button("Compare A with B"))
    expect(page.get_by_role("heading", name="Stopped passing (1)")).to_be_visible()
    shot(page, "compare")


def test_one_case_runs_with_live_progress_and_a_label_feeds_calibrate(page, address, cli, serve):
    judge = serve(chat_reply('{"reason": "It is friendly.", "verdict": "yes"}'))
    write("forjinn.yaml", f"host: demo\njudge: {{openai: {{base_url: '{judge.url}', model: m}}}}")
    spec("name: Polite, prompt: '[slow] <b>Hi</b>', expect: [{judge: The answer is polite}]")
    page.goto(address)
    page.get_by_role("button", name="Run Polite").click()
    expect(page.locator("#progress")).to_contain_text("0 of 1 case")
    shot(page, "running")
    page.locator(".case > summary").click(timeout=30_000)
    page.get_by_role("button", name="Agree", exact=True).click()
    page.get_by_role("button", name="Disagree").click()
    expect(page.get_by_role("button", name="Disagree")).to_have_attribute("aria-pressed", "true")
    shot(page, "label")
    assert json.loads(Path("labels.jsonl").read_text())["verdict"] == "fail"
    assert "too generous       1" in cli("calibrate").out
    assert judge.posts[0].body == judge.posts[1].body


@pytest.fixture
def post(address):
    session = requests.Session()
    base = address.partition("/?")[0]
    session.get(address)
    yield lambda path, headers=None, **form: session.post(base + path, form, headers=headers)
    session.close()


def test_only_the_browser_with_the_token_gets_in(address, post):
    base = address.partition("/?")[0]
    assert base.startswith("http://127.0.0.1:")
    assert post("/run").ok
    assert [requests.get(base + path).status_code for path in ("/", "/?token=wrong", "/static/page.js")] == [403] * 3
    for header in (
        {"Host": "evil.example"},
        {"Origin": "http://evil.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert post("/run", header).status_code == 403


def test_it_writes_only_specs_inside_the_project(post):
    os.symlink(Path("..").resolve(), "specs/out")
    nothing = (
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"  # The version of a file that is not there.
    )
    for name in (
        "../x.yaml",
        str(Path("../x.yaml").resolve()),
        "specs/out/x.yaml",
        ".github/x.yml",
        "x.py",
        "a/forjinn.yaml",
    ):
        assert post("/edit", file=name, version=nothing, text="a").status_code == 400
    assert post("/edit", file="specs/x.yaml", version=nothing, text="a").ok
    assert sorted(os.listdir("..")) == ["project"]
    assert sorted(os.listdir()) == ["forjinn.yaml", "schemas", "specs"]
