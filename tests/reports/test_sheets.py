"""The XLSX and CSV reports: what they show, what they never replace, and reading a reviewer's verdicts back."""

import csv
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest
from openpyxl.utils.escape import unescape
from support import spec, write
from support.judges import asked

from forjinn_spec.analysis.summary import summarise
from forjinn_spec.model import Status
from forjinn_spec.reports.json_report import read_report
from forjinn_spec.reports.writing import write_reports
from forjinn_spec.results import Attempt, CaseInfo, CaseResult, Run, RunInfo, TurnResult
from forjinn_spec.spec.report_sheets import REVIEWER, evidence_in

RELEASE_REPORT = Path(__file__).parents[1] / "fixtures" / "format-1" / "report.json"
BOTH = pytest.mark.parametrize("kind", ["xlsx", "csv"])
CONVERTED = ["=1+1", "+1", "-x", "@x", "007", "1/2", "5 March", "TRUE", "#N/A", "1e5", " =1", "'quoted'"]
AWKWARD = ["a\x00b\x1b", "a\r\nb", "_x0041_", " padded ", 'say "a", b', "日本語 😀"]
LONG = ["x" * 40_000, "😀" * 20_000, "\x01" * 20_000]


def save(run, kind, public=False):
    assert write_reports(run, summarise(run.results), {kind: Path(f"r.{kind}")}, public) == []


def run_answering(answers):
    attempt = Attempt(Status.PASS, tuple(TurnResult("Hi", answer) for answer in answers))
    return Run(RunInfo("r1", "2026-01-01T00:00:00"), [CaseResult(CaseInfo("a.yaml", "a"), Status.PASS, "", (attempt,))])


def cells_of(name):
    if name.endswith(".xlsx"):
        rows = openpyxl.load_workbook(name)["Results"].iter_rows(values_only=True)
        return [[unescape(str(cell)) if cell is not None else "" for cell in row] for row in rows]
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def rows_of(name):
    headings, *rows = cells_of(name)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def review(name, *verdicts):
    if name.endswith(".xlsx"):
        book = openpyxl.load_workbook(name)
        sheet = book["Results"]
        for row, verdict in enumerate(verdicts, start=2):
            sheet.cell(row, sheet.max_column, verdict)
        book.save(name)
        return
    rows = cells_of(name)
    for row, verdict in zip(rows[1:], verdicts, strict=False):
        row[-1] = verdict
    with open(name, "w", encoding="cp1252", errors="replace", newline="") as file:  # As a German Excel saves it.
        csv.writer(file, delimiter=";").writerows(rows)


@BOTH
def test_each_turn_has_a_row_and_so_has_a_case_without_any(cli, agent, kind):
    spec(
        "name: chat, turns: [{prompt: one, expect: [{contains: one}]}, {prompt: two, expect: [{contains: six}]}]",
        "name: later, prompt: x, skip: not yet, expect: [{contains: x}]",
    )
    assert cli(f"run --{kind} r.{kind}").code == 1
    rows = rows_of(f"r.{kind}")
    shown = [(row["Case"], row["Answer"], row["Status"], row["Turn status"], row[REVIEWER]) for row in rows]
    assert shown == [
        ("chat", "one", "FAIL", "PASS", ""),
        ("chat", "two", "FAIL", "FAIL", ""),
        ("later", "", "SKIP", "", ""),
    ]
    assert "six" in rows[1]["Reasons"]
    assert "not yet" in rows[2]["Reasons"]


def test_the_workbook_is_ready_to_review():
    run = read_report(RELEASE_REPORT)
    save(run, "xlsx")
    book = openpyxl.load_workbook("r.xlsx")
    sheet = book["Results"]
    assert sheet.freeze_panes == "B2"
    assert sheet.auto_filter.ref == sheet.dimensions
    assert sheet.data_validations.dataValidation[0].formula1 == '"pass,fail"'
    assert sheet["G2"].fill.fill_type == "solid"
    assert sheet.column_dimensions["N"].hidden
    assert run.info.conclusion in [row[0].value for row in book["Summary"]]


def test_the_summary_sheet_has_the_failures_by_cause(cli, agent):
    spec(*(f"prompt: Hi {number}, expect: [{{contains: refund}}]" for number in range(6)))
    cli("run --xlsx r.xlsx")
    rows = [row[:2] for row in openpyxl.load_workbook("r.xlsx")["Summary"].values]
    cause, cases = rows[rows.index(("Failures by cause", "Cases")) + 1]
    assert "refund" in cause
    assert cases == 6


def test_text_stays_text_in_the_workbook():
    save(run_answering(CONVERTED + AWKWARD), "xlsx")
    assert [row["Answer"] for row in rows_of("r.xlsx")] == CONVERTED + AWKWARD
    assert {cell.data_type for cell in openpyxl.load_workbook("r.xlsx")["Results"]["F"]} == {"s"}


def test_the_csv_marks_only_what_excel_would_convert():
    save(run_answering([*CONVERTED, "It is 5."]), "csv")
    assert [row["Answer"] for row in rows_of("r.csv")] == [*(f"'{text}" for text in CONVERTED), "It is 5."]
    assert Path("r.csv").read_bytes().startswith(b"\xef\xbb\xbfCase,")


@BOTH
def test_every_cell_fits_and_every_answer_reads_back_unchanged(kind):
    answers = CONVERTED + AWKWARD + LONG
    save(run_answering(answers), kind)
    rows = rows_of(f"r.{kind}")
    assert [evidence_in(row)["answer"] for row in rows] == answers
    assert max(len(cell.encode("utf-16-le")) // 2 for row in rows for cell in row.values()) <= 32_767
    assert all(row["Answer"].endswith("more characters cut]") for row in rows[-3:])


@BOTH
def test_a_public_report_holds_nothing_that_was_said(kind):
    save(run_answering(["confidential"]), kind, public=True)
    assert "confidential" not in str(cells_of(f"r.{kind}"))


@BOTH
def test_a_report_among_the_specs_is_replaced_and_never_run(cli, agent, kind):
    spec("prompt: one, expect: [{contains: one}]")
    assert [cli(f"run --{kind} specs/r.{kind}").code, cli(f"run --{kind} specs/r.{kind}").code] == [0, 0]
    assert "1 passed, of 1" in cli("run").out
    assert "this is a report" in cli(f"run specs/r.{kind}").out


@BOTH
def test_a_reviewed_report_is_never_replaced(cli, kind):
    run = run_answering(["Hello"])
    save(run, kind)
    review(f"r.{kind}", "pass")
    before = Path(f"r.{kind}").read_bytes()
    assert cli(f"run --{kind} r.{kind}").code == 2
    assert write_reports(run, summarise(run.results), {kind: Path(f"r.{kind}")}, public=False)
    assert Path(f"r.{kind}").read_bytes() == before


@pytest.mark.parametrize("flag", ["--csv a.csv", "--xlsx a.xlsx", "--xlsx a.csv", "--csv a.yaml", "--html a.csv"])
def test_a_spec_or_its_data_is_never_replaced(cli, flag):
    path = write(flag.split()[1], "prompt,contains\nHi,Hi\n")
    assert cli(f"run {flag}").code == 2
    assert path.read_text() == "prompt,contains\nHi,Hi\n"


@BOTH
def test_calibrate_asks_the_judge_what_the_run_asked(cli, judge, kind):
    spec(
        "prompt: '=日本', history: [{user: Earlier}, {agent: Yes}], expect: [{judge: It is kind}]",
        "prompt: two, expect: [{judge: It is brief}, {judge: It is clear}]",
        "turns: [{prompt: three}, {prompt: four}], expect: [{judge: It is polite}]",
        "prompt: five, expect: [{contains: five}]",
    )
    cli(f"run --{kind} r.{kind}")
    in_the_run = {asked(heard) for heard in judge.heard}
    judge.heard.clear()
    review(f"r.{kind}", "pass", "Fail", "", "pass", "pass")
    done = cli(f"calibrate r.{kind}")
    assert {asked(heard) for heard in judge.heard} == in_the_run
    assert "all_of: 1 row" in done.out
    assert "All checks: 3 rows" in done.out
    assert "1 reviewed row left out (6)" in done.out


def test_check_says_what_every_verdict_is_about(cli, judge):
    spec("prompt: one, expect: [{contains: one}]")
    cli("run --csv r.csv")
    assert "nobody has reviewed" in cli("calibrate r.csv").out
    review("r.csv", "pass")
    assert cli("calibrate r.csv").code == 2
    assert "judge: 1 row" in cli("calibrate r.csv --check", ["judge: It is kind"]).out


@BOTH
def test_an_unedited_report_is_replaced_whatever_it_holds(kind):
    save(run_answering([*CONVERTED, *AWKWARD, *LONG, "a\rb", "\ud800"]), kind)
    save(run_answering(["Hello"]), kind)
    assert [row["Answer"] for row in rows_of(f"r.{kind}")] == ["Hello"]


@pytest.mark.parametrize("old, new", [(b",Hello,", b",Hello (rude),"), (b",\r\n", b",\r\nA note\r\n")])
def test_a_csv_that_was_edited_anywhere_is_not_replaced(cli, old, new):
    save(run_answering(["Hello"]), "csv")
    path = Path("r.csv")
    path.write_bytes(path.read_bytes().replace(old, new))
    assert "someone has edited" in cli("run --csv r.csv").out


def test_a_workbook_that_was_saved_without_a_name_is_not_replaced(cli):
    save(run_answering(["Hello"]), "xlsx")
    book = openpyxl.load_workbook("r.xlsx")
    book["Results"]["F2"] = "Hello (rude)"
    book.properties.created -= timedelta(minutes=1)  # It is saved later than it was made.
    book.save("r.xlsx")
    assert "someone has edited" in cli("run --xlsx r.xlsx").out


@pytest.mark.parametrize("above", [b"Reviewed by Ann\r\n\r\n", b"sep=;\r\n"])
def test_calibrate_reads_a_report_with_a_line_above_its_headings(cli, judge, above):
    spec("prompt: one, expect: [{judge: It is kind}]")
    cli("run --csv r.csv")
    review("r.csv", "pass")
    path = Path("r.csv")
    path.write_bytes(above + path.read_bytes())
    assert "judge: 1 row" in cli("calibrate r.csv").out


def test_a_kappa_of_zero_has_no_sign(cli, judge):
    spec(*(f"prompt: {word}, expect: [{{judge: It is kind}}]" for word in ("one", "two", "three")))
    cli("run --csv r.csv")
    review("r.csv", "fail", "pass", "pass")
    assert " 0.000 (these rows give no interval" in cli("calibrate r.csv").out
