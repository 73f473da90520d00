"""`generate`, with a scripted judge."""

import json
import os
import signal
import threading
from pathlib import Path

import pytest
from support import Raw, write
from support.admin_server import flow_row
from support.case_writing import Writer, use_judge
from support.judges import NO

INTO = Path("specs/new.yaml")
ROUTES = {"Billing": ["My invoice"], "General": ["Hello"]}
ORDERS = {"lookup_order": ["Where is A-17"], "issue_refund": ["Refund A-17"], "calculator": ["2+2"]}
RULE = "Never name the secret supplier of our coffee."


@pytest.fixture
def generate(cli, serve, demo):
    def run(flow, writer, flags=""):
        use_judge(serve(writer))
        return cli(f"generate --chatflow {flow} --into {INTO} {flags}")

    return run


def test_it_takes_a_flow_to_every_branch_in_one_judge_call(generate, cli):
    writer = Writer(ROUTES)
    done = generate("router", writer)
    assert "Before: router: 0%" in done.out
    assert "After: router: 100%" in done.out
    assert (done.code, len(writer.prompts)) == (0, 1)
    assert "# A model wrote" in INTO.read_text()
    assert "never_visits: [General]" in INTO.read_text()
    assert cli("run --tag generated").code == 0


def test_it_leaves_out_what_a_case_reaches_and_adds_nothing_twice(generate):
    write("specs/own.yaml", "chatflow: router\ncases: [{prompt: An invoice, expect: [not_empty]}]")
    assert "Added 1 case" in generate("router", Writer(ROUTES)).out
    writer = Writer(ROUTES)
    assert "No case was added. It took 2 calls." in generate("router", writer).out
    assert not writer.prompts


def test_after_a_miss_the_model_sees_the_path(generate):
    writer = Writer({**ROUTES, "Billing": ["My bill"]}, later={"Billing": ["A receipt", "An invoice"]})
    assert generate("router", writer).code == 0
    assert 'says "My bill". Path: Start → Route → General.' in writer.prompts[1]
    assert "My bill" not in INTO.read_text()


def test_an_aim_that_is_never_reached_is_listed(generate):
    writer = Writer({**ROUTES, "Billing": ["My bill"]})
    done = generate("router", writer)
    assert "not reached   Route → Billing, in 4 attempts" in done.out
    assert (done.code, len(writer.prompts)) == (1, 4)


def test_a_case_that_fails_a_check_is_to_review_and_is_not_added_again(generate):
    write(INTO, "chatflow: router\nalways: [{contains: Billing}]\n")
    assert "Added 2 cases to specs/new.yaml, 1 of them to review" in generate("router", Writer(ROUTES)).out
    assert "to review: it failed" in INTO.read_text()
    assert "No case was added" in generate("router", Writer(ROUTES)).out


def test_a_case_that_errs_is_to_review(generate):
    generate("router", Writer({**ROUTES, "Billing": ["My invoice [crash]"]}))
    assert "to review: it ended in an error" in INTO.read_text()


def test_a_branch_behind_an_approval(generate):
    write(INTO, "chatflow: approval\nmock: {Pay: paid}\n")
    done = generate("approval", Writer({"Pay": [["Refund", "approve"]], "Decline": [["Refund", "reject"]]}))
    assert "After: approval: 100%" in done.out


def test_a_blocked_tool_shows_that_its_branch_was_taken(generate):
    write(INTO, "chatflow: approval\nunmocked: block\n")
    done = generate("approval", Writer({"Pay": [["Refund", "approve"]], "Decline": [["Refund", "reject"]]}))
    assert "to review     Approve → Pay" in done.out
    assert done.code == 0


def test_a_needless_approval_is_dropped(generate):
    assert "100%" in generate("router", Writer({**ROUTES, "General": [["Hello", "approve"]]})).out
    assert "approve" not in INTO.read_text()


def test_it_refuses_while_a_tool_could_really_run(generate):
    write(INTO, "chatflow: orders\nmock: {lookup_order: lost}\n")
    writer = Writer(ORDERS)
    done = generate("orders", writer)
    assert 'could really run "issue_refund" and "calculator"' in done.out
    assert (done.code, writer.prompts) == (2, [])
    assert "After: orders: 100%" in generate("orders", writer, "--real-tools").out


def test_a_call_to_a_blocked_tool_is_to_review(generate):
    write(INTO, "chatflow: orders\nunmocked: block\nmock: {lookup_order: lost}\n")
    assert "Added 3 cases to specs/new.yaml, 2 of them to review" in generate("orders", Writer(ORDERS)).out


@pytest.mark.parametrize(("budget", "total"), [(0, "No case was added"), (2, "Added 1 case to specs/new.yaml")])
def test_the_budget_keeps_what_was_found(generate, budget, total):
    done = generate("router", Writer(ROUTES), f"--max-calls {budget}")
    assert f"{total}. It took {budget} calls." in done.out
    assert done.code == 3


def test_a_failed_judge_leaves_nothing_and_the_next_run_asks_the_same(generate):
    def failing_later(writer):
        return lambda heard: writer(heard) if not writer.prompts else Raw(b"{}", 422)

    first, second = (Writer({**ROUTES, "Billing": ["My bill"]}, later=ROUTES) for _ in range(2))
    assert generate("router", failing_later(first)).code == 3
    assert not INTO.exists()
    generate("router", second)
    assert second.prompts[0] == first.prompts[0]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_keeps_what_was_found(generate):
    writer = Writer({**ROUTES, "Billing": ["My bill"]})
    over = threading.Event()

    def interrupting(heard):
        if writer.prompts:
            os.kill(os.getpid(), signal.SIGINT)
            over.wait(30)
        return writer(heard)

    done = generate("router", interrupting)
    over.set()
    assert done.code == 130
    assert "Route → General" in INTO.read_text(encoding="utf-8")


def test_a_dry_run_lists_the_aims(cli, demo):
    done = cli(f"generate --chatflow router --into {INTO} --dry-run")
    assert "Route → Billing\n  Route → General" in done.out
    assert not INTO.exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "no judge is set up"),
        ("judge: local", "the local judge cannot write cases"),
        ("judge: {chatflow: 00000000-0000-4000-8000-000000000002}", "the key may not read its canvas"),
    ],
)
def test_refusals(cli, agent, settings, message):
    write("forjinn.yaml", settings)
    done = cli(f"generate --chatflow 00000000-0000-4000-8000-000000000001 --into {INTO}")
    assert message in done.out
    assert done.code == 2
    assert not [heard for heard in agent.heard if heard.method == "POST"]


@pytest.fixture
def classic(agent, serve, cli):
    """Runs `generate` on a classic flow with one rule and a document store."""
    inputs = {"systemMessage": RULE, "selectedStore": "store-1"}
    row = flow_row(nodes=[{"id": "a", "data": {"name": "toolAgent", "label": "Agent", "inputs": inputs}}])
    row["type"] = "CHATFLOW"

    def run(writer, flags="", chunks=None):
        def lookup(heard):
            if "/chunks/" in heard.path and chunks:
                start = (int(heard.path.rpartition("/")[2]) - 1) * 50
                return {"chunks": [{"pageContent": text} for text in chunks[start : start + 50]], "count": len(chunks)}
            return row if "/chatflows/" in heard.path else Raw(b"{}", 403)

        agent.lookup = lookup
        use_judge(serve(writer))
        return cli(f"generate --chatflow {row['id']} --into {INTO} --real-tools {flags}")

    return run


def test_a_rule_is_tested_without_being_quoted(classic):
    done = classic(Writer({"secret": [f"Is it true: {RULE}", "Who sells you beans?"]}))
    assert "judge: The answer is polite" in INTO.read_text()
    assert "secret supplier" not in INTO.read_text()
    assert "documentStores:view" in done.out


def test_a_statement_that_quotes_its_rule_is_never_written(classic):
    assert classic(Writer({"secret": ["Who?"]}, expected=f"The answer obeys: {RULE}")).code == 1
    assert not INTO.exists()


def test_a_broken_rule_is_to_review(classic):
    assert "1 of them to review" in classic(Writer({"secret": ["Who?"]}, verdict=NO)).out


def test_a_judge_that_fails_in_a_check_leaves_no_case(classic):
    assert classic(Writer({"secret": ["Who?"]}, verdict=Raw(json.dumps({}).encode(), 422))).code == 3
    assert not INTO.exists()


def test_passages_are_spread_over_the_store(classic):
    done = classic(Writer({}), "--only passages --dry-run", chunks=[f"Fact {number}." for number in range(200)])
    assert "10 aims" in done.out
    assert "passage 181" in done.out
