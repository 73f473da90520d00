"""Crashes, older flows, flows that cannot stream, and uploads, on the real server."""

import mimetypes
import zipfile

import pytest
from lab.catalog import flow_id
from support import statuses, write
from support.lab import read_api, read_log

pytestmark = pytest.mark.live
STREAMING = pytest.mark.parametrize("form", ["--stream", "--no-stream"])
KEYLESS = pytest.mark.parametrize("keyless", [False, True], ids=["builder", "keyless"])
OFFICE = "http://schemas.openxmlformats.org"


def one_case(flow_name, case):
    write("specs/a.yaml", f"chatflow: {flow_id(flow_name)}\ncases:\n  - {{{case}}}\n")


@KEYLESS
@pytest.mark.parametrize(
    "name", ["toolnode", "orders", "research", "toolagent", "qa", "multi", "seqtool", "sequential"]
)
def test_doctor_runs_nothing(cli, name, keyless, monkeypatch):
    if keyless:
        monkeypatch.delenv("FORJINN_API_KEY")
    done = cli("doctor --chatflow", flow_id(name))
    assert done.code == 0, done.out
    assert read_log() == {"model_calls": [], "tools": []}


def execution_ids(flow_name):
    listed = read_api(f"executions?agentflowId={flow_id(flow_name)}&limit=1000")
    return {execution["id"] for execution in listed["data"]}


@STREAMING
def test_a_crash_names_its_node_path_and_execution(cli, form):
    one_case("function", "prompt: X-0, expect: [not_empty]")
    earlier = execution_ids("function")
    done = cli("run --json out.json", form)
    [execution] = execution_ids("function") - earlier
    assert statuses() == ["ERROR"]
    assert "nothing to shout" in done.out
    assert "Shout" in done.out
    assert "Start" in done.out
    assert execution in done.out


@pytest.mark.parametrize("name", ["unstreamable", "classic"])
def test_an_error_in_a_flow_that_cannot_stream_is_told_and_is_no_timeout(cli, name):
    one_case(name, "prompt: '[crash]', expect: [not_empty]")
    done = cli("run --stream --timeout 20 --json out.json")
    assert statuses() == ["ERROR"]
    assert "the model rejected the request" in done.out


@STREAMING
@KEYLESS
@pytest.mark.parametrize("name", ["sequential", "seqroute"])
@pytest.mark.parametrize("decision, ran", [("approve", ["issue_refund"]), ("reject", [])])
def test_an_older_flow_runs_its_tool_only_when_approved(cli, name, decision, ran, keyless, form, monkeypatch):
    if keyless:
        monkeypatch.delenv("FORJINN_API_KEY")
    ask = "{prompt: I want a refund, expect: [waits_for_approval, no_tools]}"
    one_case(name, f"turns: [{ask}, {{{decision}: true}}], expect: [{{tool_count: {len(ran)}}}]")
    done = cli("run --json out.json", form)
    assert statuses() == ["PASS"], done.out
    assert read_log()["tools"] == ran


def write_office_file(name, main_part, main_type, parts):
    """A minimal Office Open XML package."""
    content_types = (
        f'<Types xmlns="{OFFICE}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/{main_part}" ContentType="application/vnd.openxmlformats-officedocument.{main_type}"/>'
        "</Types>"
    )
    with zipfile.ZipFile(write(name, b""), "w") as package:
        package.writestr("[Content_Types].xml", content_types)
        package.writestr("_rels/.rels", relationship("officeDocument", main_part))
        for path, text in parts.items():
            package.writestr(path, text)


def relationship(kind, target):
    return (
        f'<Relationships xmlns="{OFFICE}/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{OFFICE}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
        "</Relationships>"
    )


def write_docx(name, text):
    document = (
        f'<w:document xmlns:w="{OFFICE}/wordprocessingml/2006/main">'
        f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></w:document>"
    )
    write_office_file(name, "word/document.xml", "wordprocessingml.document.main+xml", {"word/document.xml": document})


def write_xlsx(name, text):
    namespace = f'xmlns="{OFFICE}/spreadsheetml/2006/main"'
    rows = "".join(
        f'<row r="{number}"><c r="A{number}" t="inlineStr"><is><t>{cell}</t></is></c></row>'
        for number, cell in enumerate(["note", text], start=1)
    )
    parts = {
        "xl/workbook.xml": f'<workbook {namespace} xmlns:r="{OFFICE}/officeDocument/2006/relationships">'
        '<sheets><sheet name="Notes" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relationship("worksheet", "worksheets/sheet1.xml"),
        "xl/worksheets/sheet1.xml": f"<worksheet {namespace}><sheetData>{rows}</sheetData></worksheet>",
    }
    write_office_file(name, "xl/workbook.xml", "spreadsheetml.sheet.main+xml", parts)


@pytest.mark.parametrize(
    "name, write_file",
    [("note.yaml", write), ("note.yml", write), ("note.docx", write_docx), ("note.xlsx", write_xlsx)],
)
def test_an_upload_is_read_whatever_the_machines_mime_table(cli, name, write_file, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: (None, None))
    write_file(f"files/{name}", "Deliver on Friday")
    one_case("office-files", f"prompt: Read it, attach: ../files/{name}, expect: [{{contains: Deliver on Friday}}]")
    done = cli("run specs --json out.json")
    assert statuses() == ["PASS"], done.out
