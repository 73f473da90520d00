"""Looking over a project's connections, and saying what to do about each fault."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from forjinn_spec.authoring.drafting import target_for
from forjinn_spec.authoring.editing import compile_text
from forjinn_spec.authoring.init import starter
from forjinn_spec.checks.base import BoundCheck
from forjinn_spec.checks.judged.general import Judge
from forjinn_spec.checks.judged.grounding import Faithful
from forjinn_spec.checks.judged.shapes import Judged
from forjinn_spec.checks.subject import Subject
from forjinn_spec.diagnostics import Refused
from forjinn_spec.engine.runner import run_case
from forjinn_spec.model import Cause, Exchange, Message, NoVerdict, Reply, Status
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.wiring import Services, services_for
from forjinn_spec.spec.plan import AgentRef, Case, Target
from forjinn_spec.spec.settings import DEMO
from forjinn_spec.text import count, listing, quoted

OK, WARNING, PROBLEM = "ok", "warning", "problem"
_ALLOW = "enable it in the flow, under Configuration > Security > Override Configuration"


@dataclass(frozen=True)
class Finding:
    level: str
    message: str
    remedy: str = ""


def examine(project: Project, probe: bool) -> Iterator[Finding]:
    cases: Sequence[Case] = ()
    try:
        cases = project.plan().cases
        yield Finding(OK, f"specs: {count(len(cases), 'case')}, with no mistake")
    except Refused as refusal:
        absent = not project.request.paths and not any(problem.span for problem in refusal.problems)
        yield Finding(WARNING if absent else PROBLEM, f"specs: {refusal}")
    flows = [case.target.agent for case in cases if case.target] or list(project.settings.chatflows.values())
    flows = [target_for(project, project.request.chatflow).agent] if project.request.chatflow else flows
    with services_for(project) as services:
        yield from (host := list(_host(services)))
        reachable = all(finding.level != PROBLEM for finding in host)
        for flow in dict.fromkeys(flows) if reachable else ():
            yield from _chatflow(
                services, flow, [case.target for case in cases if case.target and case.target.agent == flow]
            )
        yield from _judge(services, cases)
        if probe and reachable:
            yield from (
                _probes(services, flows[0]) if flows else [Finding(PROBLEM, "probes: no flow", "pass --chatflow")]
            )


def _host(services: Services) -> Iterator[Finding]:
    host = services.project.settings.host
    try:
        services.client.ping()
    except Refused as refusal:
        yield Finding(PROBLEM, f"host: {refusal}")
    except NoVerdict as error:
        yield Finding(PROBLEM, f"host: {error.message}", error.remedy)
    else:
        yield Finding(
            OK, "host: the built-in demo agent, not a real server" if host == DEMO else f"host: {host} answers"
        )
        if host.startswith("https") and services.network.verify:
            yield Finding(OK, "TLS: its certificate is trusted")
        elif host.startswith("https"):
            yield Finding(WARNING, "TLS: the certificate is not checked", "name it as `ca_bundle`, and drop --insecure")
        elif host != DEMO and host.split("/")[2].rsplit(":", 1)[0] not in ("127.0.0.1", "localhost", "[::1]"):
            yield Finding(WARNING, "TLS: keys travel to this host unencrypted", "use https:// if it offers it")


def _chatflow(services: Services, flow: AgentRef, targets: Sequence[Target]) -> Iterator[Finding]:
    client, streams = services.client, None
    try:
        streams = client.can_stream(flow)
        # The server checks the key first, and then finds no pause to resume: so no node of an Agentflow runs.
        client.conversation(Target(flow, timeout=30)).send(Message(decision="reject"))
    except NoVerdict as error:
        if error.cause is not Cause.REPLY:
            yield Finding(
                PROBLEM,
                error.message if flow.id in error.message else f"chatflow {flow.id}: {error.message}",
                error.remedy,
            )
            return
    graph = client.graph(flow)
    title = f"chatflow {flow.id}" + (f" ({graph.name})" if graph else "")
    able = {True: "; it can stream", False: "; it cannot stream", None: ""}[streams]
    yield Finding(OK, f"{title}: it exists and lets us in{able}")
    if streams is False and any(target.streaming for target in targets):
        yield Finding(
            WARNING, f"{title}: cases ask for streaming, and will get whole replies", "set `streaming: false`"
        )
    wanted = sorted({name for target in targets for name in target.override or ()})
    if graph is None:
        unsure = f", or whether it would ignore the override of {quoted(wanted)}" * bool(wanted)
        message = f"{title}: the key may not read its canvas, so node names cannot be verified{unsure}"
        yield Finding(WARNING, message, f"put a key that may view flows in {flow.key_variable}")
    elif ignored := [name for name in wanted if name not in graph.overridable]:
        yield Finding(WARNING, f"{title}: it would ignore the override of {quoted(ignored)} without a word", _ALLOW)


def _judge(services: Services, cases: Sequence[Case]) -> Iterator[Finding]:
    judge = services.project.settings.judge
    needed = {c.check_name for case in cases for b in case.bound_checks() for c in b.walk() if isinstance(c, Judged)}
    if judge is None:
        message = (
            f"judge: none is set up, so {listing(sorted(needed))} cannot run"
            if needed
            else "judge: none, and none is needed"
        )
        yield Finding(WARNING if needed else OK, message, "set `judge:` in forjinn.yaml" * bool(needed))
        return
    check = Faithful() if judge.kind == "local" else Judge(statement="The answer says that the shop opens at nine.")
    for answer, right in (("The shop opens at nine.", Status.PASS), ("The shop sells only bicycles.", Status.FAIL)):
        exchange = Exchange("When do you open?", Reply(answer, sources=("Our shop opens at nine every day.",)))
        try:
            found = BoundCheck(check).run(Subject((exchange,), helpers=services.helpers))
        except Refused as refusal:
            yield Finding(PROBLEM, f"judge: {refusal}")
            return
        if found.status is not right:
            wrong = found.status in (Status.PASS, Status.FAIL)
            message = f'it gave "{answer}" a {found.status.value} on an easy question' if wrong else found.found
            yield Finding(PROBLEM, f"judge: {message}", "use a stronger model" if wrong else found.remedy)
            return
    yield Finding(OK, f"judge: {judge.kind} {judge.model}".rstrip() + " passes a right answer and fails a wrong one")


def _probes(services: Services, flow: AgentRef) -> Iterator[Finding]:
    project = Project(replace(services.project.request, chatflow=flow.id, streaming=None, variables=()))
    cases, _ = compile_text(project, Path(project.settings.root, "model-check.yaml"), starter("model-check"))
    context = services.context(cases)
    for case in cases:
        result, title = run_case(case, context), f"probe, {case.info.name.lower()}"
        turns = result.telling.turns if result.telling else ()
        if result.status is Status.PASS:
            yield Finding(OK, f"{title}: works")
        elif (
            "tool_count" in case.info.checks
            and result.status is not Status.ERROR
            and not any(t.offered_tools for t in turns)
        ):
            yield Finding(WARNING, f"{title}: this flow offers no tool", "probe one that does, with --chatflow")
        else:
            remedy = (
                next((v.remedy for v in result.verdicts() if v.remedy), "") or "see the flow's model and its settings"
            )
            yield Finding(WARNING if result.status is Status.SKIP else PROBLEM, f"{title}: {result.message}", remedy)
    yield Finding(OK, f"The probes ran on {flow.id}. They show compatibility, not quality.")
