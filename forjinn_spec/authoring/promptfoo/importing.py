"""Adding the tests of a promptfoo file to a spec."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from forjinn_spec import limits
from forjinn_spec.authoring.case_draft import CaseDraft
from forjinn_spec.authoring.case_writer import CaseWriter
from forjinn_spec.authoring.editing import SpecFile, compile_with
from forjinn_spec.authoring.promptfoo.cases import MARK_LENGTH, Converted, convert, uses_prompt
from forjinn_spec.authoring.promptfoo.losses import Loss, Remarks
from forjinn_spec.authoring.promptfoo.sources import Sources
from forjinn_spec.authoring.promptfoo.suites import Suite, read_suite, too_many_cases
from forjinn_spec.diagnostics import Problem, Refused, Span, refuse
from forjinn_spec.files import shown
from forjinn_spec.runs.project import Project
from forjinn_spec.text import did_you_mean, quote, quoted

_MARK = re.compile(rf"\[([0-9a-f]{{{MARK_LENGTH}}})\]")


@dataclass(frozen=True)
class Imported:
    """What an import did."""

    added: Sequence[CaseDraft]
    known: int  # Cases that the spec had already, or that the file gave twice.
    losses: Sequence[Loss]
    notes: Sequence[str]


def import_promptfoo(project: Project, path: Path, into: Path, chatflow: str = "", question: str = "") -> Imported:
    """`question` names the variable to send in place of the prompts. Raises Refused, and then writes nothing."""
    if path.resolve() == into.resolve():
        raise refuse("this is the file that is imported", "pass another to --into", Span(shown(into)))
    file = SpecFile(into)
    spec = file.parse()
    sources = Sources(path)
    suite = read_suite(path, sources)
    _refuse_unusable(suite, path, question)
    if not chatflow and not spec.chatflow:
        raise refuse("no chatflow is named for the cases to ask", "pass --chatflow with the flow's id or alias")

    marks = {mark for name in spec.case_names() for mark in _MARK.findall(name)}
    converted = _converted(suite, sources, question)
    new = []
    for case in converted:
        if case.mark not in marks:
            marks.add(case.mark)
            new.append(case)
    _take_out_invalid_checks(new, project, into)

    remarks = Remarks()
    remarks.extend(sources.remarks)
    remarks.extend(suite.remarks)
    drafts = []
    for case in new:
        remarks.extend(case.remarks)
        draft = replace(case.draft(), chatflow=chatflow)
        if suite.repeat > 1:
            draft = replace(draft, other_keys={**draft.other_keys, "repeat": suite.repeat})
        scrubbed = project.secrets.scrub(draft)
        if scrubbed.lines() != draft.lines():
            scrubbed = scrubbed.to_review("one of the project's keys was taken out of this case")
        drafts.append(scrubbed)
    if question and suite.prompts:
        remarks.notes.append(f"The prompts were left out: each case sends only the variable {quote(question)}.")
    elif len(suite.prompts) > 1:
        remarks.notes.append(f"There are {len(suite.prompts)} prompts, and a test makes a case for each.")
    comment = f"Imported from promptfoo's {path.name}. Keep the mark that ends a name, or its case is imported again."
    CaseWriter(file, project.compiler()).add_all(drafts, comment)
    return Imported(
        added=drafts,
        known=len(converted) - len(new),
        losses=list(dict.fromkeys(remarks.losses)),
        notes=list(dict.fromkeys(remarks.notes)),
    )


def _refuse_unusable(suite: Suite, path: Path, question: str) -> None:
    span = Span(shown(path))
    if not suite.tests:
        problems = [Problem(loss.what, span=loss.span) for loss in suite.remarks.losses]
        remedy = "write the tests in YAML, JSON or CSV, in the config's folder"
        raise Refused([*problems, Problem("no test could be read from this file", remedy, span)])
    if not question and len(suite.tests) * len(suite.prompts) > limits.IMPORTED_CASES:
        raise too_many_cases(span)
    names = list(dict.fromkeys(name for test in suite.tests for name in test.variables))
    if question and question not in names:
        remedy = did_you_mean(question, names, f"the variables are {quoted(names)}" if names else "")
        raise refuse(f"no test has the variable {quote(question)}", remedy, span)


def _converted(suite: Suite, sources: Sources, question: str) -> list[Converted]:
    cases = []
    for test in suite.tests:
        if question or not suite.prompts:
            cases.append(convert(test, None, question, sources, Remarks()))
            continue
        chosen = [(prompt, remarks) for prompt, remarks in suite.prompts if uses_prompt(test, prompt)]
        for prompt, of_prompt in chosen or suite.prompts:
            remarks = Remarks(list(of_prompt.losses))
            if not chosen:
                remarks.lose("prompts: no prompt has one of these labels", test.single["prompts"].span)
            cases.append(convert(test, prompt, "", sources, remarks))
    return cases


def _take_out_invalid_checks(cases: Sequence[Converted], project: Project, into: Path) -> None:
    """A check that a spec would refuse, such as a broken pattern, is a loss. It does not stop the other cases."""
    lines = ["cases:"]
    check_at_line = {}
    for check_line in dict.fromkeys(each.check.line for case in cases for each in case.checks):
        lines += ["- given: {answer: a}", "  prompt: a", "  reference: a", "  expect:", "  - not_empty"]
        lines.append(f"  - {check_line}")
        check_at_line[len(lines)] = check_line
    if not check_at_line:
        return
    reasons = {}
    try:
        compile_with(project.compiler(), into, "\n".join(lines))
    except Refused as refusal:
        for problem in refusal.problems:
            if problem.span and problem.span.line in check_at_line and not problem.warning:
                reasons[check_at_line[problem.span.line]] = problem.message
    for case in cases:
        for each in case.checks:
            if each.check.line in reasons:
                case.remarks.lose(f"as `{each.check.name}`, {reasons[each.check.line]}", each.span)
        case.checks = [each for each in case.checks if each.check.line not in reasons]
