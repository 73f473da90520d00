"""`draft` with a file of questions, and with forms, files and approvals."""

import csv
import json
import os
import signal
import threading
from pathlib import Path

import openpyxl
import pytest
from support import Raw, flow, write

from forjinn_spec import load

QUESTIONS = ["Where is order A-17?", "=1+1 {{ x }}", "007"]
TO_SPEC = f"--chatflow {flow(1)} --into specs/a.yaml"


def prompts():
    return [case.turns[0].message.prompt for case in load().cases]


def asked(agent):
    return sorted(post.question for post in agent.posts)


def rows_of(path):
    if path.endswith(".csv"):
        with open(path, encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    headings, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(headings, row, strict=False)) for row in rows]


@pytest.fixture
def shop(agent):
    agent.answer = lambda heard: Raw(b'{"message": "boom"}', 500) if "crash" in heard.question else "It has shipped."
    return agent


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.txt", "\n\n".join([*QUESTIONS, QUESTIONS[0]])),
        ("q.csv", "No.,User question\n" + "".join(f"1,{question}\n" for question in QUESTIONS)),
        ("q.json", json.dumps(QUESTIONS)),
        ("q.jsonl", "\n".join(json.dumps({"query": question}) for question in QUESTIONS)),
    ],
)
def test_each_question_becomes_one_case_however_often_it_is_drafted(cli, shop, name, text):
    write(name, text)
    assert [cli(f"draft --from {name} {TO_SPEC}").code for _ in range(2)] == [0, 0]
    assert prompts() == QUESTIONS
    assert asked(shop) == sorted(QUESTIONS)


def test_questions_are_asked_at_once_and_written_in_order(cli, agent):
    all_there = threading.Barrier(3, timeout=20)
    agent.answer = lambda heard: f"You are number {all_there.wait()}."
    write("q.txt", "\n".join(QUESTIONS))
    assert cli(f"draft --from q.txt -j 3 {TO_SPEC}").code == 0
    assert prompts() == QUESTIONS


def test_an_error_is_to_review_and_costs_no_other_question(cli, shop):
    write("q.txt", "crash\nWhere?")
    assert cli(f"draft --from q.txt {TO_SPEC}").code == 3
    crashed, answered = load().cases
    assert crashed.skip.startswith("to review: ")
    assert "boom" in crashed.skip
    assert answered.skip == ""


def test_a_wrong_key_writes_nothing(cli, agent):
    agent.answer = lambda heard: Raw(b'{"error": "Unauthorized"}', 401)
    write("q.txt", "One\nTwo")
    assert cli(f"draft --from q.txt {TO_SPEC}").code == 3
    assert not Path("specs/a.yaml").exists()


@pytest.mark.parametrize("into", ["specs/a.yaml", "specs/a.csv", "specs/a.xlsx"])
def test_a_spent_budget_leaves_the_rest_for_next_time(cli, shop, into):
    write("q.txt", "\n".join(QUESTIONS))
    command = f"draft --from q.txt --chatflow {flow(1)} --into {into}"
    assert cli(f"{command} -j 1 --max-calls 2").code == 3
    assert asked(shop) == sorted(QUESTIONS[:2])
    assert cli(command).code == 0
    assert asked(shop) == sorted(QUESTIONS)
    assert prompts() == QUESTIONS


@pytest.mark.skipif(os.name == "nt", reason="it sends itself a signal")
def test_ctrl_c_keeps_what_was_answered(cli, agent, request):
    # A job in the background inherits a SIGINT that is ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    over = threading.Event()

    def answer(heard):
        if heard.question == "Two":
            os.kill(os.getpid(), signal.SIGINT)
            over.wait(20)
        return "It has shipped."

    agent.answer = answer
    write("q.txt", "One\nTwo\nThree")
    done = cli(f"draft --from q.txt -j 1 {TO_SPEC}")
    over.set()
    assert done.code == 130
    assert prompts() == ["One"]


def test_an_answer_without_a_sound_check_or_unlike_the_expected_one_is_to_review(cli, agent):
    agent.answer = lambda heard: "2024-03-01T10:22:31Z" if heard.question == "When?" else "It has shipped."
    write("q.csv", "Question,Expected answer,Skip\nWhen?,,\nLost?,It is lost.,\nSent?,It has shipped.,\nPay,,costly\n")
    cli(f"draft --from q.csv {TO_SPEC}")
    cli(f"draft When? --chatflow {flow(2)} --into specs/b.yaml")
    assert [case.skip.startswith("to review") for case in load().cases] == [True, True, False, True]
    assert "Pay" not in asked(agent)


@pytest.mark.parametrize("into", ["review.csv", "review.xlsx"])
def test_a_sheet_keeps_its_columns_and_passes_nothing_unreviewed(cli, agent, into):
    agent.answer = lambda heard: "=2+2"
    write("q.csv", "Owner,Question,Must contain\nAda,Sum?,2\n,Only a note follows,\nBo,,\n")
    assert cli(f"draft --from q.csv --chatflow {flow(1)} --into {into}").code == 0
    first, _, note = rows_of(into)
    assert (first["Owner"], first["Must contain"], note["Owner"]) == ("Ada", "2", "Bo")
    assert first["# Agent's answer"] == ("'=2+2" if into == "review.csv" else "=2+2")
    cases = load(into).cases
    assert [case.skip.startswith("to review") for case in cases] == [True, True]
    assert [case.turns[0].reference for case in cases] == [None, None]


def test_the_input_and_an_edited_sheet_are_never_replaced(cli, shop):
    write("q.csv", "Question\nWhere?\n")
    command = f"draft --from q.csv --chatflow {flow(1)} --into"
    cli(f"{command} a.csv")
    cli(f"{command} a.xlsx")
    write("a.csv", Path("a.csv").read_bytes().replace(b"to review", b"seen"))
    openpyxl.load_workbook("a.xlsx").save("a.xlsx")
    write("q.csv", "Question\nWhere?\nWhen?\n")
    for name in ("q.csv", "a.csv", "a.xlsx"):
        before = Path(name).read_bytes()
        assert cli(f"{command} {name}").code == 2
        assert Path(name).read_bytes() == before


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Colour,Size\nred,4\n", "none of these headings"),
        ("Question,Query\nHi,Ho\n", "two columns hold the prompt"),
        ("Question,Attach\nHi,gone.txt\n", "there is no file"),
        ("Question,Approve\n,yes\n", "nothing has paused"),
        ("Question,use_mocks\nHi,safe\n", "the real tool would run"),
    ],
)
def test_a_mistake_in_the_file_is_refused_before_anything_is_sent(cli, shop, text, words):
    write("q.csv", text)
    done = cli(f"draft --from q.csv {TO_SPEC}")
    assert (done.code, shop.posts) == (2, [])
    assert words in done.out


def test_a_sheet_with_conversations_forms_and_files_gives_cases_that_pass(cli, demo):
    write("in/note.txt", "The meeting is on Tuesday.")
    rows = [
        "Conversation,Question,Reject,Form: city,Form: nights,Attachment,Chatflow",
        f"a,Refund me,,,,,{flow(6)}",
        f",,,Oslo,2,,{flow(7)}",
        "a,,yes,,,,",
        f",When is it?,,,,note.txt,{flow(11)}",
    ]
    write("in/q.csv", "\n".join(rows))
    assert cli("draft --from in/q.csv --into specs/a.yaml").code == 0
    assert "3 there already" in cli("draft --from in/q.csv --into specs/a.yaml").out
    assert "3 passed" in cli("run").out
    assert cli("draft --from in/q.csv --into review.csv").code == 0
    assert rows_of("review.csv")[3]["Attachment"] == "in/note.txt"
    assert len(load("review.csv").cases) == 3


def test_flags_are_turns_in_their_order(cli, demo):
    write("note.txt", "The meeting is on Tuesday.")
    into = "--into specs/deep/a.yaml"
    assert cli(f"draft One --reject --feedback=Late --chatflow {flow(6)} Two --approve {into}").code == 0
    assert cli(f"draft --form city=Oslo --form nights=2 --chatflow {flow(7)} {into}").code == 0
    assert cli(f"draft Hi When? --attach note.txt --chatflow {flow(11)} {into}").code == 0
    approvals, form, file = ([turn.message for turn in case.turns] for case in load().cases)
    assert [str(message) for message in approvals] == ["One", "(rejects) Late", "Two", "(approves)"]
    assert [message.form for message in form] == [{"city": "Oslo", "nights": "2"}]
    assert [len(message.attach) for message in file] == [0, 1]
    assert "3 passed" in cli("run").out


@pytest.mark.parametrize(
    "words",
    ["", "--approve", "--attach a Hi", "Hi --feedback x", "--form city", "Hi --from q.txt", "Hi --attach no"],
)
def test_turns_that_make_no_sense_are_refused(cli, shop, words):
    assert (cli(f"draft {words} {TO_SPEC}").code, shop.posts) == (2, [])


def test_the_mocks_of_the_spec_are_obeyed(cli, demo):
    write("q.txt", "Where is order A-17?")
    write("specs/a.yaml", f"chatflow: {flow(2)}\nmock:\n  lookup_order: It was eaten.\ncases:\n")
    assert cli("draft --from q.txt --into specs/a.yaml").code == 0
    assert "contains: was eaten" in Path("specs/a.yaml").read_text()
