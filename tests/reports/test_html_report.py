"""The HTML report's causes, filters and canvas."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest
from lxml import etree
from playwright.sync_api import expect
from support import spec

from forjinn_spec import Status
from forjinn_spec.analysis.coverage import Coverage
from forjinn_spec.analysis.groups import FailureGroup, GroupKind
from forjinn_spec.analysis.summary import summarise
from forjinn_spec.flow import Flow, FlowEdge, FlowKind, FlowNode
from forjinn_spec.history.archive import Archive
from forjinn_spec.model import NodeRun, Verdict
from forjinn_spec.reports import canvas
from forjinn_spec.reports.layout import lay_out
from forjinn_spec.reports.writing import report_text
from forjinn_spec.results import (
    Attempt,
    CanvasNote,
    CaseInfo,
    CaseResult,
    CauseReason,
    LikelyCause,
    Run,
    RunInfo,
    TurnResult,
)
from forjinn_spec.runs.canvas_notes import canvas_notes

CAUSE = LikelyCause(CauseReason.NODE_EDITED, "key", "Router was edited.", "cases: Router was edited.", node_id="router")


def large_flow():
    """Forty nodes at one position: a router, four branches, a loop, and an Iteration with two nodes in it."""
    nodes = [FlowNode("start", "Start", "startAgentflow"), FlowNode("router", "Router", "conditionAgentflow")]
    edges = [FlowEdge("start", "router")]
    for branch in range(4):
        nodes += [FlowNode(f"{branch}.{step}", f"Step {branch}.{step}", "llmAgentflow") for step in range(8)]
        edges += [FlowEdge("router", f"{branch}.0", branch)]
        edges += [FlowEdge(f"{branch}.{step}", f"{branch}.{step + 1}") for step in range(7)]
    nodes += [FlowNode(name, name, f"{name}Agentflow") for name in ("loop", "iteration", "directReply", "http")]
    nodes += [FlowNode(name, name, "llmAgentflow", parent="iteration") for name in ("read", "note")]
    links = [("0.7", "loop"), ("1.7", "iteration"), ("read", "note"), ("2.7", "http"), ("3.1", "directReply")]
    edges += [FlowEdge(*link) for link in (*links, ("http", "directReply"), ("3.7", "3.5"))]
    return Flow("f", "Support", tuple(nodes), tuple(edges))


def case(position, status, nodes=(), cause=None):
    verdict = Verdict(status, "a refund", "there is none", check="contains")
    attempt = Attempt(status, (TurnResult("Hello", "Hi", (verdict,), nodes=tuple(nodes)),))
    info = CaseInfo("a.yaml", f"case {position}", position=position, chatflow="f", tags=(f"t{position % 2}",))
    message = "" if status is Status.PASS else verdict.message
    return CaseResult(info, status, message, (attempt,), likely_cause=cause)


def html_of(results, groups=(), **info):
    run = Run(RunInfo("id", "2031-04-05", **info), results)
    return "".join(report_text("html", run, replace(summarise(results), groups=groups)))


def test_nodes_at_one_position_are_laid_out_apart_and_inside_their_iteration():
    areas = lay_out(large_flow()).areas
    overlapping = {
        frozenset((one, other))
        for (one, a), (other, b) in combinations(areas.items(), 2)
        if a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom
    }
    assert overlapping == {frozenset(("iteration", "read")), frozenset(("iteration", "note"))}


def test_a_route_has_only_the_branch_taken_and_the_way_back_of_a_loop():
    nodes = tuple(FlowNode(name, name, "") for name in ("if", "work", "loop"))
    flow = Flow("f", "", nodes, (FlowEdge("if", "work", 0), FlowEdge("if", "loop", 1), FlowEdge("work", "loop")))
    work = NodeRun("", "work")
    result = case(0, Status.PASS, [NodeRun("", "if", branches=(0,)), work, NodeRun("", "loop", "loopAgentflow"), work])
    drawn = canvas.drawing(Coverage(flow), list(canvas.loops_of(result)))
    assert drawn.route(result) == canvas.Route(steps=[0, 1, 2, 1], arrows=[0, 2, 3], choices={})


@pytest.mark.parametrize(
    ("graphs", "words"),
    [((), "did not keep its canvas"), ((Flow("f", "Old", (), (), kind=FlowKind.CHATFLOW),), "a classic flow")],
)
def test_a_flow_that_is_not_drawn_says_why(graphs, words):
    assert words in html_of([case(0, Status.PASS)], graphs=graphs)


def test_a_canvas_that_could_not_be_read_has_its_remedy_in_a_rebuilt_report(cli, agent):
    spec("prompt: a, expect: [not_empty]")
    cli("run")
    cli("report last --html out.html")
    (card,) = etree.HTML(Path("out.html").read_text("utf-8")).xpath("//*[contains(@class, 'no-canvas')]")
    assert "did not keep" not in "".join(card.itertext())
    assert card.xpath("p[@class='remedy']")


def test_edits_are_counted_from_the_last_run_that_read_the_flow(cli, demo):
    spec("prompt: invoice, expect: [not_empty]", chatflow=5)
    cli("run")
    (first,) = Archive(Path.cwd()).infos()
    (flow,) = first.graphs
    edited = replace(flow, nodes=(*flow.nodes, FlowNode("new", "Audit", "llmAgentflow")), version=None)
    (note,) = canvas_notes(Path.cwd(), replace(first, id="next"), [edited], {})
    assert (note.earlier_run, note.edits, note.edited_nodes) == (first.id, ("Audit was added",), ("new",))


def test_causes_filters_and_canvas_in_a_browser(page, tmp_path):
    path = [NodeRun("", "start"), NodeRun("", "router", branches=(2,), decision="Refunds"), NodeRun("", "2.0")]
    results = [case(number, Status.FAIL, path, CAUSE) for number in range(3)]
    results += [case(3, Status.FAIL), case(4, Status.FAIL), *(case(number, Status.PASS) for number in range(5, 40))]
    notes = (CanvasNote("f", earlier_run="before", edits=("Router was edited",), edited_nodes=("router",)),)
    report = tmp_path / "out.html"
    groups = (FailureGroup(GroupKind.LIKELY_CAUSE, "Router was edited", count=3, positions=(0, 1, 2)),)
    report.write_text(html_of(results, groups, graphs=(large_flow(),), canvas_notes=notes, left_out=7), "utf-8")
    page.goto(report.as_uri())
    shown = page.locator(".case:visible")
    expect(page.locator(".tiles")).to_contain_text("7 more left out")
    expect(page.get_by_text("95% interval")).to_be_hidden()
    page.get_by_label("Show intervals").check()
    expect(page.get_by_text("95% interval")).to_be_visible()
    expect(shown.first.locator(".reason").first).to_contain_text("there is none")
    shown.last.scroll_into_view_if_needed()
    expect(page.locator("#filters")).to_be_in_viewport()

    page.locator("[data-cause='1']").click()
    expect(shown).to_have_count(3)
    page.get_by_label("Tag").select_option("t1")
    shown.locator("summary").click()
    page.reload()
    expect(shown).to_have_count(1)
    expect(shown.locator(".step")).to_have_text(["1", "2", "3"])
    expect(shown.locator("path.taken")).to_have_count(2)
    expect(shown.locator(".node.edited.differs")).to_contain_text("chose Refunds")

    pane = shown.locator(".pane")
    pane.press("ArrowRight")
    assert pane.evaluate("pane => pane.scrollLeft") > 0
    wide = pane.evaluate("pane => pane.scrollWidth")
    shown.get_by_role("button", name="Fit").click()
    assert pane.evaluate("pane => pane.scrollWidth") < wide
    pane.hover()
    page.mouse.wheel(0, 2000)
    expect(pane).not_to_be_in_viewport()

    page.go_back()
    page.go_back()
    expect(shown).to_have_count(3)
