"""`generate` on the real server, with a scripted judge."""

from pathlib import Path

import pytest
from lab.catalog import flow_id
from support import write
from support.case_writing import Writer, use_judge
from support.lab import VIEWER_KEY, read_log

pytestmark = pytest.mark.live
INTO = Path("specs/new.yaml")
BLOCK = "unmocked: block\nmock: "


@pytest.fixture
def generate(cli, serve):
    def run(flow, writer, top="", flags=""):
        use_judge(serve(writer))
        write(INTO, f"chatflow: {flow_id(flow)}\n{top}\n")
        return cli(f"generate --into {INTO} {flags}")

    return run


@pytest.mark.parametrize(
    ("flow", "top", "script", "cases"),
    [
        ("router", "", {"Billing": ["My invoice"], "General": ["Hello"]}, 3),
        (
            "approval",
            BLOCK + "{Pay: paid}",
            {"Pay": [["Refund", "approve"]], "Decline": [["Refund", "reject"]], "Draft": ["Refund"]},
            3,
        ),
        (
            "orders",
            BLOCK + "{lookup_order: lost, issue_refund: paid, calculator: '[mock] 4'}",
            {"lookup_order": ["Where is A-17"], "issue_refund": ["Refund A-17"], "calculator": ["2+2"]},
            3,
        ),
        ("form", "", {"Book": [{"city": "Oslo", "nights": 2}]}, 1),
    ],
)
def test_from_no_cases_to_the_whole_canvas(generate, cli, flow, top, script, cases):
    done = generate(flow, Writer(script), top)
    assert ": 100% (" in done.out
    assert f"Added {cases} case" in done.out
    assert "to review" not in done.out
    assert "Begin with" not in INTO.read_text()
    assert cli("run").code == 0
    assert not read_log()["tools"]


def test_the_handoff_template_after_a_miss(generate):
    later = {"Refund Agent": ["Money back!", "I want a refund"], "Sales Agent": ["I want to buy shoes"]}
    writer = Writer({"go on": ["Hello"]}, later=later)
    done = generate("handoff", writer, BLOCK + "{web_search: shoes}", "--only branches")
    assert "3 of 3 branches" in done.out
    assert 'a model picks the scenario "User is asking for refund"' in writer.prompts[0]
    assert "answer #" not in writer.prompts[1]


def test_passages_of_a_document_store(generate, cli):
    script = {"Refunds are": ["What is the refund policy?"], "Shipping takes": ["What is the shipping policy?"]}
    script["Gift cards"] = ["What is the policy on gift cards?"]
    done = generate("policy", Writer(script, expected="It is in the policy."), flags="--real-tools --only passages")
    assert "Added 3 cases" in done.out
    assert "reference: It is in the policy." in INTO.read_text()
    assert "to review" not in done.out


def test_a_key_that_may_not_read_the_store(generate, monkeypatch):
    monkeypatch.setenv("FORJINN_API_KEY", VIEWER_KEY)
    assert "`documentStores:view`" in generate("policy", Writer({}), flags="--dry-run").out
