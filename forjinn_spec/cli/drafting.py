"""The command `draft`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from forjinn_spec.cli import flags
from forjinn_spec.diagnostics import Problem, refuse
from forjinn_spec.files import shown
from forjinn_spec.model import Message, NoVerdict, Status
from forjinn_spec.reports.terminal import indented, say
from forjinn_spec.text import brief, count, quote

if TYPE_CHECKING:
    from forjinn_spec.authoring.asking import Answer
    from forjinn_spec.runs.project import Project

_EXIT_NO_VERDICT = 3
_ORDER = "draft.order"
_TURN_PARTS = ("prompts", "form", "attach", "approve", "reject", "feedback")
_READ_THEM = "These checks say what the agent did, not what it should do. Read them before you commit."


class _KeepingOrder(click.Command):
    """A command that notes in which order its prompts and flags were typed, which click does not."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ORDER] = list(self._names_in(args))
        return super().parse_args(ctx, args)

    def _names_in(self, args: list[str]) -> Iterator[str | None]:
        options = {flag: each for each in self.params if isinstance(each, click.Option) for flag in each.opts}
        words = iter(args)
        for word in words:
            flag, equals, _ = word.partition("=")
            if word == "--":
                yield from ("prompts" for _ in words)
            elif flag in options:
                yield options[flag].name
                if not equals and not options[flag].is_flag and not options[flag].count:
                    next(words, None)
            elif word == "-" or not word.startswith("-"):
                yield "prompts"


@click.command(cls=_KeepingOrder)
@click.argument("prompts", nargs=-1, metavar="[PROMPT]...")
@flags.single("--from", "source", type=flags.PATH, help="Ask each question in this text, CSV, XLSX or JSON file.")
@click.option("--into", required=True, type=flags.PATH, help="The spec to add to. With --from, also a .csv or .xlsx.")
@click.option("--name", "case_name", default="", help="The case's name. Default: its first prompt.")
@click.option("--form", multiple=True, metavar="FIELD=VALUE", help="A form's field. Several in a row are one form.")
@click.option("--attach", multiple=True, metavar="FILE", help="Send this file with the prompt or form before it.")
@click.option("--approve", count=True, help="A turn that approves where the flow paused.")
@click.option("--reject", count=True, help="A turn that rejects there.")
@click.option("--feedback", multiple=True, metavar="TEXT", help="What is said with the --approve or --reject before.")
@flags.chatflow
@flags.settings
@flags.connection
@flags.jobs
@flags.number("--max-calls", least=0, help="Stop calling after so many. Retries count too.")
@click.pass_context
def draft(context: click.Context, /, source: Path | None, into: Path, case_name: str, **options: Any) -> None:
    """Ask the agent, and add a case made from what it did. Several prompts are one conversation."""
    from forjinn_spec.runs.project import scrubbing

    parts = {name: options.pop(name) for name in _TURN_PARTS}
    messages = _messages([name for name in context.meta[_ORDER] if name in parts], parts)
    if source and (messages or case_name):
        raise refuse("--from takes its turns and names from the file", "leave out the prompts, turns and --name")
    if not source and not messages:
        raise refuse("there is nothing to ask", "type a prompt in quotes, or pass --form or --from")
    project = flags.project_of(options)
    try:
        with scrubbing(project.secrets):
            if source:
                _draft_many(project, source, into)
            else:
                _draft_one(project, messages, into, case_name)
    except NoVerdict as error:
        raise NoVerdict(project.secrets.scrub(error.message), project.secrets.scrub(error.remedy)) from None


def _messages(order: list[str], parts: dict[str, Any]) -> list[Message]:
    """The turns, in the order in which they were typed."""
    texts = {name: iter(values) for name, values in parts.items() if isinstance(values, tuple)}
    messages: list[Message] = []
    for name in order:
        text = next(texts[name]) if name in texts else ""
        last = messages[-1] if messages else None
        if name == "prompts":
            messages.append(Message(text))
        elif name == "form":
            field, equals, value = text.partition("=")
            if not field or not equals:
                raise refuse(f"--form: {quote(text)} names no field", "write it like --form city=Oslo")
            if last and last.form is not None and field not in last.form:
                messages[-1] = replace(last, form={**last.form, field: value})
            else:
                messages.append(Message(form={field: value}))
        elif name == "attach":
            if not last or last.decision:
                raise refuse("--attach follows no prompt or form", "put it after the one that it is sent with")
            messages[-1] = replace(last, attach=(*last.attach, Path(text)))
        elif name == "feedback":
            if not last or not last.decision or last.feedback:
                raise refuse("--feedback follows no --approve or --reject", "put it right after one")
            messages[-1] = replace(last, feedback=text)
        elif last:
            messages.append(Message(decision="proceed" if name == "approve" else "reject"))
        else:
            raise refuse(f"nothing has paused before --{name}", "put it after the prompt that makes the flow pause")
    return messages


def _warn(problem: Problem) -> None:
    say(problem, "yellow", error=True)


def _draft_one(project: "Project", messages: list[Message], into: Path, name: str) -> None:
    from forjinn_spec.authoring import drafting

    saved = drafting.draft(project, messages, into, name, _warn)
    for turn in saved.turns:
        answer = project.secrets.scrub(turn.reply.answer)
        say(f"you:   {turn.message}\nagent: {brief(answer, 400)}")
    say(f"\nAdded to {shown(into)}:\n\n{indented(saved.yaml)}\n")
    if not all(turn.checks for turn in saved.turns):
        say("No sound check follows from one of the answers, so the case waits for you to review it.", "yellow")
        return
    say(_READ_THEM, "dim")
    if saved.result.status in (Status.FAIL, Status.ERROR):
        say(f"With the file's own checks, it does not pass: {saved.result.message}", "yellow")


def _draft_many(project: "Project", source: Path, into: Path) -> None:
    from forjinn_spec.authoring.drafting_many import draft_from

    def show(question: Message, answer: "Answer") -> None:
        asked = brief(project.secrets.scrub(str(question)), 60)
        if answer.error:
            say(f"error     {asked}: {brief(answer.error.message, 200)}", "red")
        else:
            say(f"answered  {asked}")

    drafted = draft_from(project, source, into, show, _warn)
    for warning in drafted.warnings:
        _warn(warning)
    counts = {
        "answered": drafted.answered,
        "with an error": drafted.failed,
        "there already or repeated": drafted.there_already,
        "skipped": drafted.skipped,
        "not asked": drafted.not_asked,
    }
    parts = [f"{number:,} {what}" for what, number in counts.items() if number]
    say(f"\n{count(sum(counts.values()), 'question')}: {', '.join(parts)}.")
    written = drafted.answered + drafted.failed
    if not written:
        say(f"Nothing was written to {shown(into)}.")
    elif drafted.is_sheet:
        say(f"The answers are in {shown(into)}. A row runs once it has an expected answer or a check, and no Skip.")
    else:
        say(f"Added {count(written, 'case')} to {shown(into)}, {drafted.to_review:,} of them to review.")
        say(_READ_THEM, "dim")
    if drafted.not_asked:
        reason = "" if drafted.interrupted else "The budget of --max-calls is spent. "
        say(f"{reason}To ask the rest, run the same command again.", "yellow")
    if drafted.interrupted:
        raise KeyboardInterrupt
    if drafted.failed or drafted.not_asked:
        sys.exit(_EXIT_NO_VERDICT)
