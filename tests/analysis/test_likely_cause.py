"""The likely cause of a regression."""

from dataclasses import replace

import pytest

from forjinn_spec.analysis.likely_cause import likely_cause
from forjinn_spec.analysis.privacy import public_result
from forjinn_spec.flow import Flow, FlowEdge, FlowNode
from forjinn_spec.flow_parts import FlowVersion, NodeParts, Part, PartKind, Wire
from forjinn_spec.model import Cause, JudgeCall, NodeRun, Status, ToolCall, Verdict
from forjinn_spec.results import Attempt, CaseInfo, CaseResult, CauseReason, RunInfo, TurnResult, not_run

DIGEST = "a" * 18
CASE = CaseInfo("a.yaml", "a", chatflow="flow", digest=DIGEST)
EDGES = (
    FlowEdge("Start", "Intake"),
    FlowEdge("Start", "Audit"),
    FlowEdge("Intake", "Router"),
    FlowEdge("Router", "Billing", 0),
    FlowEdge("Router", "General", 1),
)
NAMES = ("Start", "Intake", "Audit", "Router", "Billing", "General")


def run(*edited, edges=EDGES, **info):
    parts = [NodeParts(name, name, "llm", (Part(PartKind.PROMPT, "prompt", str(name in edited)),)) for name in NAMES]
    version = FlowVersion("", tuple(parts), tuple(Wire(edge.source, edge.target, "") for edge in edges))
    flow = Flow("flow", "Flow", tuple(FlowNode(name, name, "llm") for name in NAMES), edges, version=version)
    return RunInfo(**{"id": "run", "started": "", "graphs": (flow,), **info})


def node(name, output="same", **fields):
    return NodeRun(name, name, output=output, **fields)


def turn(*nodes, **fields):
    return TurnResult(**{"prompt": "Hi", "answer": nodes[-1].output, "nodes": nodes, **fields})


def routed(branch=0, intake="same", audit="same", last="same", **fields):
    end = node(("Billing", "General")[branch], last)
    router = node("Router", branches=(branch,))
    return turn(node("Start"), node("Audit", audit), node("Intake", intake), router, end, **fields)


def attempt(status, turns, judge=None):
    calls = (JudgeCall("api", judge, "1", ""),) if judge else ()
    return Attempt(status, tuple(turns), (Verdict(status, "it", check="check", judge_calls=calls),))


def passed(*turns, judge=None):
    return CaseResult(CASE, Status.PASS, attempts=(attempt(Status.PASS, turns or [routed()], judge),))


def failed(*turns, judge=None, digest=DIGEST, status=Status.FAIL):
    return CaseResult(replace(CASE, digest=digest), status, attempts=(attempt(status, turns, judge),))


def broke(cause):
    broken = Attempt(Status.ERROR, (TurnResult("Hi"),), error="no", cause=cause)
    return CaseResult(CASE, Status.ERROR, attempts=(broken,))


def cause_of(after, *edited, before=None, **info):
    return likely_cause(before or passed(), after, run(), run(*edited, **info))


def test_the_sentence_fits_one_case_and_many():
    cause = cause_of(failed(routed(1)), "Router")
    assert cause.sentence_for(1) == "This case now leaves Router by General. Router's prompt was edited."
    assert cause.sentence_for(12) == "12 cases now leave Router by General. Router's prompt was edited."


@pytest.mark.parametrize(
    ("after", "edited", "first", "blamed"),
    [
        (routed(last="other"), ["Billing"], "Billing", ("Billing",)),
        (routed(intake="other", last="other"), ["Billing"], "Billing", ("Billing",)),
        (routed(1, intake="other"), ["Intake"], "Router", ("Intake",)),
        (routed(1, intake="other"), [], "Router", ()),
        (routed(last="other"), ["General"], "Billing", ()),  # It is not on the path.
        (routed(last="other"), ["Router"], "Billing", ()),  # It chose as before.
        (routed(1), ["General", "Billing"], "Router", ()),  # They come after the branch.
        (routed(1), ["Audit"], "Router", ()),  # It is on a parallel branch, and did as before.
    ],
)
def test_which_edit_is_named(after, edited, first, blamed):
    cause = cause_of(failed(after), *edited)
    assert cause.node == first
    assert cause.edited_nodes == blamed
    assert cause.reason is (CauseReason.NODE_EDITED if blamed else CauseReason.VARIED)


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        (failed(routed(prompt="Other", last="other"), digest="b" * 18), CauseReason.CASE_EDITED),
        (failed(routed(last="other"), digest=DIGEST + "f" * 12), CauseReason.NODE_EDITED),  # A flow file's digest.
        (broke(Cause.HOST), CauseReason.SERVER_FAILED),
        (broke(Cause.REPLY), CauseReason.FLOW_EDITED),
        (public_result(failed(routed(last="other"))), CauseReason.NODE_EDITED),
    ],
)
def test_reasons_when_a_node_on_the_path_was_edited(after, reason):
    assert cause_of(after, "Billing").reason is reason


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        (failed(routed(), judge="new"), CauseReason.JUDGE_CHANGED),
        (failed(routed(), judge="old"), CauseReason.VARIED),
        (failed(routed(), status=Status.ERROR), CauseReason.JUDGE_FAILED),
    ],
)
def test_the_judge(after, reason):
    assert cause_of(after, before=passed(judge="old")).reason is reason


def test_without_the_canvas_the_cause_is_unknown():
    cause = cause_of(failed(routed(1)), graphs=())
    assert cause.reason is CauseReason.UNKNOWN
    assert cause.sentence.startswith("This case now leaves Router by General. It is not known")


@pytest.mark.parametrize(
    ("edited", "explanation"),
    [
        (["Start"], "Start's prompt was edited. It is not known whether that is why."),
        ([], "No edit to the flow is known."),
    ],
)
def test_a_case_that_was_not_sent_is_not_put_down_to_a_model(edited, explanation):
    cause = cause_of(failed(status=Status.ERROR), *edited)
    assert cause.sentence == f"This case now ends in an error before a prompt is sent. {explanation}"


def test_a_renamed_node_on_the_path_is_named_with_a_doubt():
    (flow,) = run().graphs
    nodes = tuple(replace(each, label="Bills") if each.id == "Billing" else each for each in flow.version.nodes)
    renamed = replace(flow, version=replace(flow.version, nodes=nodes))
    cause = cause_of(failed(routed()), graphs=(renamed,))
    assert cause.sentence.endswith("Billing was renamed to Bills. It is not known whether that is why.")


def test_a_judge_that_is_a_flow_is_not_said_to_be_the_same():
    def judged(status):
        verdict = Verdict(status, "it", check="judge", judge_calls=(JudgeCall("chatflow", "id", "1", ""),))
        return CaseResult(CASE, status, attempts=(Attempt(status, (routed(),), (verdict,)),))

    assert cause_of(judged(Status.FAIL), before=judged(Status.PASS)).reason is CauseReason.UNKNOWN


def test_another_environment():
    assert cause_of(failed(routed(1)), environment="staging").reason is CauseReason.TARGET_CHANGED


def test_a_tool_that_answers_differently():
    def calling(output):
        return routed(last=output, tools=(ToolCall("lookup", {"id": 1}, output, visit=4),))

    cause = cause_of(failed(calling("lost")), before=passed(calling("sent")))
    assert "the outside service behind lookup answered differently" in cause.sentence


def test_the_order_of_parallel_branches_does_not_count():
    before = passed(turn(node("Start"), node("Audit"), node("Intake")))
    assert cause_of(failed(turn(node("Start"), node("Intake"), node("Audit"))), before=before).node == ""


def test_an_edit_on_a_parallel_branch_is_named_with_a_doubt():
    cause = cause_of(failed(routed(1, audit="other")), "Audit")
    assert cause.sentence.endswith("Audit's prompt was edited. It is not known whether that is why.")


@pytest.mark.parametrize(
    ("items", "symptom"),
    [
        ("abc", "passes through Intake more often"),
        ("a", "passes through Intake less often"),
        ("xy", "gets another output from Intake"),
    ],
)
def test_an_edited_iteration_is_named_for_what_its_nodes_do(items, symptom):
    def iterated(outputs):
        inner = [node("Intake", output) for output in outputs]
        return turn(node("Start"), *inner, node("Audit", outputs, type="iterationAgentflow"))

    later = run("Audit")
    (flow,) = later.graphs
    nodes = tuple(replace(each, parent="Audit") if each.id == "Intake" else each for each in flow.nodes)
    later = replace(later, graphs=(replace(flow, nodes=nodes),))
    cause = likely_cause(passed(iterated("ab")), failed(iterated(items)), run(), later)
    assert cause.sentence == f"This case now {symptom}. Audit's prompt was edited."


def test_a_later_round_of_a_loop():
    def rounds(*branches):
        return turn(*[node("Router", branches=(branch,)) for branch in branches])

    assert "Router by General" in cause_of(failed(rounds(0, 1)), before=passed(rounds(0, 0))).sentence


def test_a_later_turn():
    assert cause_of(failed(routed(), routed(1)), before=passed(routed(), routed())).turn == 1


def test_a_branch_that_a_passing_attempt_took_too_is_not_the_cause():
    before = replace(passed(), attempts=passed().attempts + passed(routed(1)).attempts)
    assert cause_of(failed(routed(1, last="other")), "General", before=before).node == "General"


def test_a_new_edge():
    after = failed(turn(*routed().nodes, node("General")))
    cause = cause_of(after, edges=(*EDGES, FlowEdge("Billing", "General")))
    assert cause.sentence == "This case now reaches General. The edge from Billing to General was added."


@pytest.mark.parametrize("after", [passed(), not_run(CASE, "stopped"), replace(failed(routed()), known_issue=True)])
def test_only_a_regression_has_a_cause(after):
    assert cause_of(after) is None


def test_an_edited_node_whose_output_was_cut_is_named_with_a_doubt():
    cut = routed(last="long " * 500)
    assert "not known whether that differs" in cause_of(failed(cut), "Billing", before=passed(cut)).sentence


def test_an_approval_that_is_no_longer_asked_for():
    before = passed(turn(node("Start"), node("Billing", status="STOPPED")))
    cause = cause_of(failed(turn(node("Start"), node("Billing"))), before=before)
    assert cause.sentence.startswith("This case now goes past Billing without waiting for approval.")


def test_a_mock_that_was_edited():
    def mocked(output):
        return routed(last=output, tools=(ToolCall("lookup", {}, output, visit=4, mocked=True),))

    cause = cause_of(failed(mocked("lost"), digest="b" * 18), before=passed(mocked("sent")))
    assert cause.sentence == "This case now runs with other mocks. The spec was edited."


@pytest.mark.parametrize(
    ("digest", "reason"), [("setup_digest", CauseReason.TARGET_CHANGED), ("judge_digest", CauseReason.JUDGE_CHANGED)]
)
def test_other_settings(digest, reason):
    after = failed(routed(), judge="same")
    assert likely_cause(passed(judge="same"), after, run(**{digest: "1"}), run(**{digest: "2"})).reason is reason
