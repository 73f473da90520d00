"""Tables as people really save them."""

import datetime
import json

import openpyxl
import pytest
from support import PUBLIC_DATA, flow, needs_public_data, spec, write

from forjinn_spec import Refused, load
from forjinn_spec.diagnostics import Problems
from forjinn_spec.spec.tables import read_tables

QUESTION = "Où est le café ?"


def cases(path):
    plan = load(path, chatflow=flow(1))
    return [
        [(turn.message.prompt, [bound.check for bound in turn.checks]) for turn in case.turns] for case in plan.cases
    ]


@pytest.mark.parametrize(
    "saved",
    [
        f"\ufeffprompt,contains\r\n{QUESTION},café\r\n".encode(),
        f"prompt\tcontains\r\n{QUESTION}\tcafé\r\n".encode("utf-16"),
        f"prompt;contains\r\n{QUESTION};café\r\n".encode("cp1252"),
        f"sep=;\nprompt;contains\n{QUESTION};café".encode(),
        f"Our questions,\n,\nQuestion , CONTAINS\n\n{QUESTION}, café\n,\n".encode(),
        f'"Input","Contains","Remarks"\r"{QUESTION}","café","any"\r'.encode(),
    ],
)
def test_however_it_was_saved_it_is_the_same_case(saved):
    assert cases(write("a.csv", saved)) == cases(write("clean.csv", f"prompt,contains\n{QUESTION},café\n"))


def test_a_cell_is_one_text_and_an_empty_cell_no_check():
    (((_, (check,)),),) = cases(write("a.csv", 'prompt,contains,not_contains\nTotal?,"1,250",\n'))
    assert check.text == ("1,250",)


def test_rows_that_share_a_conversation_are_turns():
    found = cases(write("a.csv", "conversation,prompt,contains\nx,one,\n,alone,a\nx,two,b\n"))
    assert [[prompt for prompt, _ in turns] for turns in found] == [["one", "two"], ["alone"]]


@pytest.mark.parametrize(
    "text, words",
    [
        ("prompt,contians\na,b\n", 'a.csv:1: row 1, column "contians"'),
        ("prompt,max_tokens\na,5\nb,many\n", 'row 3, column "max_tokens"'),
        ('prompt,max_tokens\na,"1,250"\n', "ambiguous"),
        ("prompt,contains\na,b,c\n", "under no header"),
        ('prompt,contains\n"a,b\n', "do not pair up"),
        ("prompt,contains\n,b\n", "no prompt"),
        ("prompt,reference\na,b\nc,\n", "no check"),
        ("prompt,contains\n", "no rows"),
    ],
)
def test_a_mistake_names_its_place(text, words):
    with pytest.raises(Refused) as raised:
        cases(write("a.csv", text))
    assert words in str(raised.value)


@pytest.mark.parametrize(
    "value, number_format, shown",
    [
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (1250, "#,##0", "1,250"),
        (0.25, "0%", "25%"),
        (42, "General", "42"),
        (0.1 + 0.2, "General", "0.3"),
        (42.5, '"$"#,##0.00', "$42.50"),
        (datetime.date(2031, 4, 5), "dd/mm/yyyy", "05/04/2031"),
        (datetime.date(2031, 4, 5), "d mmm yyyy", "5 Apr 2031"),
        (datetime.time(12, 30), "h:mm", "12:30"),
    ],
)
def test_excels_numbers_and_dates_are_read_as_displayed(value, number_format, shown):
    book = openpyxl.Workbook()
    for row in (["Cases for April"], [], ["Prompt", "Contains"], ["a", value]):
        book.active.append(row)
    book.active["B4"].number_format = number_format
    book.save("a.xlsx")
    assert cases("a.xlsx")[0][0][1][0].text == (shown,)


def test_a_formula_that_was_never_worked_out_is_refused():
    book = openpyxl.Workbook()
    book.active.append(["prompt", "contains", "not_empty"])
    book.active.append(["a", "=1+1", "yes"])
    book.save("a.xlsx")
    with pytest.raises(Refused, match="formula"):
        cases("a.xlsx")


@pytest.mark.parametrize(
    "name, text",
    [
        ("r.csv", "Order ID\n007\n1.10\n"),
        ("r.tsv", "order_id\tx\n007\ta\n1.10\tb\n"),
        ("r.json", '[{"order_id": "007"}, {"order_id": 1.10}]'),
        ("r.jsonl", '\ufeff{"order_id": "007"}\r\n\r\n{"order_id": 1.10}'),
        (None, "[{order_id: 007}, {order_id: 1.10}]"),
    ],
)
def test_each_reads_every_kind_of_rows(name, text):
    if name:
        write(f"specs/{name}", text)
    spec(f"each: {name or text}, prompt: '{{{{ order_id }}}}', expect: [not_empty]")
    assert [turns[0][0] for turns in cases("specs")] == ["007", "1.10"]


@needs_public_data
def test_csv_spectrum():
    files = sorted((PUBLIC_DATA / "csv-spectrum").rglob("*.csv"))
    assert len(files) >= 10
    for path in files:
        expected = json.loads(next((PUBLIC_DATA / "csv-spectrum").rglob(f"{path.stem}.json")).read_text("utf-8"))
        (table,) = read_tables(path, (), Problems())
        assert [dict(zip(table.headers, cells, strict=True)) for _, cells in table.rows] == expected, path.name


@pytest.mark.parametrize(
    "name, text, words",
    [
        ("b.csv", "promt,contains\na,b\n", 'did you mean "prompt"?'),
        ("b.csv", "What they ask,never_calls\na,b\n", "no column or check"),
        ("b.csv", "prompt,not_contains\na,#N/A\n", "Excel's error"),
        ("b.csv", f"chatflow,prompt,contains\n{flow(1)},a,b\n,c,d\n", 'row 3, column "chatflow"'),
        ("b.ods", "", "save it as .xlsx"),
    ],
)
def test_a_faulty_sheet_in_a_folder_is_refused_and_not_passed_over(cli, agent, name, text, words):
    spec("prompt: a, expect: [not_empty]")
    write(f"specs/{name}", text)
    done = cli("run")
    assert done.code == 2
    assert words in done.out


@pytest.mark.parametrize("column, cell", [("skip", "N"), ("skip", "-"), ("known_issue", "n/a"), ("notes", "")])
def test_a_no_is_no_reason_and_lines_are_separate_forbidden_texts(cli, agent, column, cell):
    write("a.csv", f'prompt,not_contains,{column}\nRefunded,"sorry\nRefunded",{cell}\n')
    assert cli("run a.csv --chatflow", flow(1)).code == 1
