"""One attempt at a case: its turns in order, each with its checks, until one goes wrong."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from forjinn_spec.agents.base import AttemptId, Conversation, chat_ids_of, notes_of
from forjinn_spec.checks.base import BoundCheck, verdict
from forjinn_spec.checks.sentences import sentence_of
from forjinn_spec.checks.subject import Missing, Subject
from forjinn_spec.checks.voting import Voted
from forjinn_spec.diagnostics import Refused
from forjinn_spec.engine.case_history import exchanges_before, stored_history
from forjinn_spec.engine.context import RunContext
from forjinn_spec.engine.earlier_replies import earlier_reply_notes
from forjinn_spec.engine.evidence import turn_result
from forjinn_spec.engine.preflight import preflight
from forjinn_spec.engine.prompt_masks import NO_MASK, PromptMask, mask_for, secrecy_checks, without_prompt
from forjinn_spec.engine.side_by_side import SideBySide
from forjinn_spec.engine.status import cause_of, status_of, went_wrong
from forjinn_spec.engine.turn_verdicts import (
    goal_verdict,
    no_simulation,
    not_applied,
    nothing_to_answer,
    unanswered_call,
    unexpected_pause,
)
from forjinn_spec.mocks import MockNotApplied, UnmockedCall
from forjinn_spec.model import Exchange, JudgeCall, Message, NoVerdict, Reply, Status, Verdict
from forjinn_spec.results import Attempt, Note, NoteKind, TurnResult
from forjinn_spec.spec.plan import Case, Given, Simulation, Target, Turn

_EARLIER_PROMPTS = Note(
    NoteKind.WARNING,
    "the judge's replies were recorded by an earlier version, and are replayed with its prompts and defaults",
    "run with --record to judge by today's",
)
_CALLS_UNSEEN = Note(
    NoteKind.WARNING,
    "an interrupted turn hides its calls, so one that no mock answers may not fail the case",
    "that tool does not run; to check the calls, send the same prompt in a case without `interrupt`",
)
# Nothing tells a full server's 503 from every other, so a resent turn is never kept quiet.
_RESENT = Note(
    NoteKind.WARNING,
    "the server answered HTTP 503, so a request was sent again; if it was not just full, tools may have run twice",
    "to prevent that, set --jobs, or `jobs` in forjinn.yaml, to a number",
)


class AttemptRunner:
    """Runs one attempt. Its steps return whether the attempt may go on."""

    def __init__(self, case: Case, number: int, context: RunContext) -> None:
        self.sent: list[tuple[Message, Reply]] = []  # Each message with its whole reply, for a recording.
        self.unanswered: tuple[Message, UnmockedCall] | None = None  # The message whose call no mock answered.
        self._case = case
        self._number = number
        self._context = context
        self._helpers = context.helpers
        if context.judge_calls_at_once > 1:
            self._helpers = replace(self._helpers, run_all=SideBySide(context.judge_calls_at_once).run_all)
        self._secrecy_checks = secrecy_checks(case)
        self._history = exchanges_before(case)
        self._exchanges: list[Exchange] = []  # With any stretch of a system prompt masked.
        self._real_replies: list[Reply] = []  # Their replies as they came. Only checks without a judge see these.
        self._turn_results: list[TurnResult] = []
        self._saved_values: dict[str, Any] = {}
        self._notes: list[Note] = []
        self._chat_ids: list[str] = []
        self._lacks_a_key = False  # A replayed reply held a key, which its recording does not.

    def run(self) -> Attempt:
        began = time.monotonic()
        try:
            attempt = self._run_turns_and_checks()
        except MockNotApplied as error:
            attempt = Attempt(Status.ERROR, verdicts=(not_applied(error, self._case.turns[0]),))
        except NoVerdict as error:
            turns = tuple(self._turn_results)
            message = self._mask().over(error.message)
            attempt = Attempt(Status.ERROR, turns, error=message, remedy=error.remedy, cause=error.cause)
            if not self.sent:  # With no reply at all, it is not a permission that keeps the canvas unknown.
                self._notes = [note for note in self._notes if note.kind is not NoteKind.PERMISSION]
        if _replays_earlier_prompts(attempt):
            self._notes.append(_EARLIER_PROMPTS)
        if self._case.target and self._was_resent():
            self._notes.append(_RESENT)
        history = stored_history(self._history, self._context.secrets)
        seconds = round(time.monotonic() - began, 4)
        return replace(
            attempt, chat_ids=tuple(self._chat_ids), seconds=seconds, notes=tuple(self._notes), history=history
        )

    def _was_resent(self) -> bool:
        server = self._context.server_for(self._case)
        return self._context.calls.traffic.to(server).take_resent_503()

    def _run_turns_and_checks(self) -> Attempt:
        if self._case.given:
            finished = self._grade(self._case.given)
        else:
            assert self._case.target
            slips = self._hold_against_flow(self._case.target)
            if slips:
                return Attempt(Status.ERROR, verdicts=slips)
            finished = self._converse(self._case.target)
        overall: tuple[Verdict, ...] = ()
        if finished:
            overall = self._check(self._case.checks, last=len(self._exchanges))
        verdicts = [each for turn in self._turn_results for each in turn.verdicts] + list(overall)
        status = status_of(verdicts, self._context.allow_skips)
        return Attempt(status, turns=tuple(self._turn_results), verdicts=overall, cause=cause_of(verdicts))

    def _grade(self, given: Given) -> bool:
        if given.error:
            raise NoVerdict(given.error.message, given.error.remedy)
        assert given.exchange
        turn = self._case.turns[0]
        prompt = turn.message.prompt or given.exchange.prompt
        reference = turn.reference or given.exchange.reference
        exchange = replace(given.exchange, prompt=prompt, reference=reference, sources=turn.sources)
        return self._keep(self._add_exchange(exchange, turn, turn.checks, decision_follows=False))

    def _hold_against_flow(self, target: Target) -> tuple[Verdict, ...]:
        """Reads the flow for the checks, and returns the slips that keep the case from being sent."""
        flow = self._context.agent(target.agent).describe()
        self._helpers = replace(self._helpers, flow=flow)
        findings = preflight(self._case, flow)
        self._notes = findings.notes
        return tuple(findings.errors)

    def _converse(self, target: Target) -> bool:
        agent = self._context.agent(target.agent)
        conversation = agent.start(target, AttemptId(self._case.info, self._number))
        self._notes.extend(notes_of(conversation))
        if target.mocks and any(turn.message.interrupt for turn in self._case.turns):
            self._notes.append(_CALLS_UNSEEN)
        if self._context.mode == "live":
            self._chat_ids = chat_ids_of(conversation)  # The conversation goes on adding to it.
        for index in range(len(self._case.turns)):  # By index, since saving a value compiles the later turns again.
            try:
                if not self._run_turn(conversation, index):
                    return False
            except UnmockedCall as call:
                self._add_to_last_turn((unanswered_call(call, self._case.turns[index], self._context.secrets),))
                return False
        return True

    def _run_turn(self, conversation: Conversation, index: int) -> bool:
        turn, *later_turns = self._case.turns[index:]
        decision_follows = bool(later_turns and later_turns[0].message.decision)
        is_paused = bool(self._exchanges and self._exchanges[-1].reply.paused_at)
        if turn.message.decision and not is_paused:
            self._add_to_last_turn((nothing_to_answer(turn),))
            return False
        if turn.simulation:
            return self._simulate(conversation, turn, turn.simulation, decision_follows)
        if turn.rewording:
            return self._run_reworded(conversation, turn, decision_follows)
        reply = self._send(conversation, turn.message)
        exchange = Exchange(str(turn.message), reply, turn.reference, sources=turn.sources)
        verdicts = self._add_exchange(exchange, turn, turn.checks, decision_follows)
        return self._keep(verdicts + self._save_values(turn))

    def _run_reworded(self, conversation: Conversation, turn: Turn, decision_follows: bool) -> bool:
        from forjinn_spec.engine.rewording import reword

        prompt, rewording = reword(turn, self._helpers)
        if prompt is None:
            self._turn_results.append(TurnResult(turn.message.prompt, verdicts=(rewording,)))
            return False
        reply = self._send(conversation, replace(turn.message, prompt=prompt), simulated=True)
        exchange = Exchange(prompt, reply, turn.reference, sources=turn.sources)
        verdicts = self._add_exchange(exchange, turn, turn.checks, decision_follows)
        return self._keep((*verdicts, *self._save_values(turn), rewording), simulated=True)

    def _mask(self, *newest: Exchange) -> PromptMask:
        if not self._secrecy_checks:
            return NO_MASK
        return mask_for(self._secrecy_checks, Subject((*self._exchanges, *newest), self._history, self._helpers))

    def _send(self, conversation: Conversation, message: Message, simulated: bool = False) -> Reply:
        try:
            reply = conversation.send(message)
        except NoVerdict as error:
            self._turn_results.append(TurnResult(str(message), simulated=simulated))
            if isinstance(error, UnmockedCall):
                arguments = self._mask(Exchange(str(message), Reply())).over(error.arguments)
                call = UnmockedCall(error.tool, arguments, error.mock)
                self.unanswered = (message, call)
                raise call from None
            raise
        self.sent.append((message, self._mask(Exchange(str(message), reply)).over(reply)))
        self._lacks_a_key = getattr(conversation, "lacks_a_key", False)  # Only a replayed one can.
        return reply

    def _subject(self, last: int) -> Subject:
        """The last so many exchanges, with all that came before them."""
        first = len(self._exchanges) - last
        earlier = self._history + tuple(self._exchanges[:first])
        return Subject(turns=tuple(self._exchanges[first:]), earlier=earlier, helpers=self._helpers)

    def _check(self, checks: Sequence[BoundCheck], last: int = 1) -> tuple[Verdict, ...]:
        if not checks:
            return ()
        subject = self._subject(last)
        self._notes.extend(earlier_reply_notes(checks, subject))
        if self._lacks_a_key:
            from forjinn_spec.engine.removed_keys import guarded

            checks = [guarded(check) for check in checks]
        sentences = self._mask().over([sentence_of(bound.check) for bound in checks])
        verdicts = _run_checks(checks, sentences, subject)
        real = _with_replies(subject, self._real_replies) if self._secrecy_checks else subject
        if real is not subject and real != subject:
            for position, bound in enumerate(checks):
                if not _asks_a_judge(bound):
                    verdicts[position] = without_prompt(bound.run(real), verdicts[position])
        return tuple(verdicts)

    def _add_exchange(
        self, exchange: Exchange, turn: Turn, checks: tuple[BoundCheck, ...], decision_follows: bool
    ) -> tuple[Verdict, ...]:
        """Adds the exchange to the conversation, and returns the verdicts on it."""
        paused = bool(exchange.reply.paused_at)
        if paused and (decision_follows or _expects_pause(turn.always + turn.checks + self._case.checks)):
            exchange = replace(exchange, pause_expected=True)
        self._real_replies.append(exchange.reply)
        if self._secrecy_checks:
            exchange = replace(exchange, reply=self._mask(exchange).over(exchange.reply))
        self._exchanges.append(exchange)
        verdicts = self._check(turn.always + checks)
        if paused and not exchange.pause_expected:
            verdicts += (unexpected_pause(turn),)
        return verdicts

    def _keep(self, verdicts: tuple[Verdict, ...], simulated: bool = False) -> bool:
        """Keeps the last exchange as evidence, with these verdicts."""
        exchange = self._exchanges[-1]
        exchange = replace(exchange, reply=replace(exchange.reply, system_prompt=""))  # It is in no report.
        exchange, verdicts = self._context.secrets.scrub((exchange, verdicts))
        self._turn_results.append(turn_result(exchange, verdicts, self._helpers.prices, simulated))
        return not any(went_wrong(each) for each in verdicts)

    def _add_to_last_turn(self, verdicts: tuple[Verdict, ...]) -> None:
        last = self._turn_results[-1]
        self._turn_results[-1] = replace(last, verdicts=last.verdicts + verdicts)

    def _save_values(self, turn: Turn) -> tuple[Verdict, ...]:
        """Only failures are verdicts: saving a value is no check."""
        for save in turn.saves:
            from forjinn_spec.engine.captures import saved_value

            try:
                self._saved_values[save.name] = saved_value(save, self._exchanges[-1].reply.answer)
            except ValueError as error:
                failure = verdict(False, f'a value to save as "{save.name}"', str(error), "see the answer")
                return (replace(failure, check="save", span=save.span),)
            except NoVerdict as error:
                return (Verdict(Status.ERROR, found=error.message, remedy=error.remedy, check="save", span=save.span),)
        if turn.saves and self._case.with_saved:
            try:
                self._case = replace(self._case.with_saved(self._saved_values), info=self._case.info)
                self._secrecy_checks = secrecy_checks(self._case)
            except Refused as refusal:
                problem = next(problem for problem in refusal.problems if not problem.warning)
                found = f"with the saved value, {problem.message}"
                return (Verdict(Status.ERROR, found=found, remedy=problem.remedy, check="save", span=problem.span),)
        return ()

    def _simulate(self, conversation: Conversation, turn: Turn, simulation: Simulation, decision_follows: bool) -> bool:
        from forjinn_spec.engine.simulation import next_message

        judge_calls: list[JudgeCall] = []
        sent = 0
        try:
            prompt, reason = next_message(simulation, self._subject(last=0), judge_calls)
            while prompt is not None and sent < simulation.max_turns:
                reply = self._send(conversation, Message(prompt), simulated=True)
                sent += 1
                exchange = Exchange(prompt, reply, turn.reference, sources=turn.sources)
                verdicts = self._add_exchange(exchange, turn, (), decision_follows)
                if not self._keep(verdicts, simulated=True):
                    return False
                if reply.paused_at:  # Only a person can answer a pause, so the user's part ends here.
                    prompt = None
                    reason = "the flow waits for approval, as the case expects"
                else:
                    prompt, reason = next_message(simulation, self._subject(last=sent), judge_calls)
        except Missing as missing:
            self._turn_results.append(TurnResult(simulation.goal, verdicts=(no_simulation(turn, missing),)))
            return False
        goal = goal_verdict(simulation, reached=prompt is None, reason=reason)
        goal = replace(goal, check="simulate", span=turn.span, judge_calls=tuple(judge_calls))
        verdicts = (goal, *self._check(turn.checks, last=sent), *self._save_values(turn))
        self._add_to_last_turn(verdicts)
        return not any(went_wrong(each) for each in verdicts)


def _replays_earlier_prompts(attempt: Attempt) -> bool:
    return any(call.earlier_edition for each in attempt.all_verdicts() for call in each.judge_calls)


def _with_replies(subject: Subject, replies: Sequence[Reply]) -> Subject:
    """The subject, with the last of these replies in its turns."""
    latest = replies[len(replies) - len(subject.turns) :]
    turns = [replace(turn, reply=reply) for turn, reply in zip(subject.turns, latest, strict=True)]
    return replace(subject, turns=tuple(turns))


def _asks_a_judge(bound: BoundCheck) -> bool:
    return any(isinstance(check, Voted) for check in bound.walk())


def _run_checks(checks: Sequence[BoundCheck], sentences: Sequence[str], subject: Subject) -> list[Verdict]:
    """The verdicts in the order of the checks. Those that ask a judge may run side by side."""
    verdicts: dict[int, Verdict] = {}
    judged: list[int] = []
    for position, bound in enumerate(checks):
        if _asks_a_judge(bound):
            judged.append(position)
        else:
            verdicts[position] = bound.run(subject, sentences[position])
    tasks = [partial(checks[position].run, subject, sentences[position]) for position in judged]
    verdicts.update(zip(judged, subject.helpers.run_all(tasks), strict=True))
    return [verdicts[position] for position in range(len(checks))]


def _expects_pause(checks: Iterable[BoundCheck]) -> bool:
    counted = [check for bound in checks if not bound.warning for check in bound.walk()]
    return any(check.check_name == "waits_for_approval" for check in counted)
