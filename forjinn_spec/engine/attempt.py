"""One go at a case: its turns in order, each with its checks, until one goes wrong."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from forjinn_spec.checks.base import BoundCheck, verdict
from forjinn_spec.checks.subject import Missing, Subject
from forjinn_spec.diagnostics import Refused
from forjinn_spec.engine.captures import saved_value
from forjinn_spec.engine.context import Chat, RunContext
from forjinn_spec.engine.evidence import turn_result
from forjinn_spec.engine.status import status_of, went_wrong
from forjinn_spec.model import Exchange, JudgeCall, Message, NoVerdict, Reply, Status, Verdict
from forjinn_spec.results import Attempt, TurnResult
from forjinn_spec.spec.cases import exchanges_of
from forjinn_spec.spec.plan import Case, Given, Simulation, Turn
from forjinn_spec.text import count, quote


def _expects_pause(checks: Iterable[BoundCheck]) -> bool:
    return any(c.check_name == "waits_for_approval" for bound in checks if not bound.warning for c in bound.walk())


class AttemptRunner:
    """`said` holds each message with its reply, for a recording."""

    def __init__(self, case: Case, number: int, context: RunContext) -> None:
        self.case, self.number, self.context = case, number, context
        self.said: list[tuple[Message, Reply]] = []
        self._helpers = context.helpers(case.target)
        self._history = case.given.earlier if case.given else exchanges_of(case.target.history if case.target else ())
        self._exchanges: list[Exchange] = []
        self._turns: list[TurnResult] = []
        self._saved: dict[str, Any] = {}

    def run(self) -> Attempt:
        began = time.monotonic()
        try:
            finished = self._grade(self.case.given) if self.case.given else self._converse()
            verdicts = self._check(self.case.checks, len(self._exchanges)) if finished else ()
            every = [*(v for turn in self._turns for v in turn.verdicts), *verdicts]
            status, cause = (
                status_of(every, self.context.allow_skips),
                next((v.cause for v in every if v.cause and not v.warning), None),
            )
            return Attempt(status, tuple(self._turns), verdicts, "", "", cause, round(time.monotonic() - began, 4))
        except NoVerdict as error:
            seconds = round(time.monotonic() - began, 4)
            return Attempt(Status.ERROR, tuple(self._turns), (), error.message, error.remedy, error.cause, seconds)

    def _subject(self, last: int) -> Subject:
        first = len(self._exchanges) - last
        return Subject(tuple(self._exchanges[first:]), self._history + tuple(self._exchanges[:first]), self._helpers)

    def _check(self, checks: Sequence[BoundCheck], last: int = 1) -> tuple[Verdict, ...]:
        """The verdicts on the last so many exchanges."""
        subject = self._subject(last) if checks else None
        return tuple([bound.run(subject) for bound in checks]) if subject else ()

    def _keep(self, exchange: Exchange, verdicts: tuple[Verdict, ...], simulated: bool = False) -> bool:
        shown = replace(exchange, reply=replace(exchange.reply, system_prompt=""))  # Long, and in no report.
        clean, verdicts = self.context.secrets.scrub((shown, verdicts))
        self._turns.append(turn_result(clean, verdicts, self._helpers.prices, simulated))
        return not any(map(went_wrong, verdicts))

    def _grade(self, given: Given) -> bool:
        if given.exchange is None:
            raise NoVerdict(*((given.error.message, given.error.remedy) if given.error else ("nothing was given",)))
        turn, found = self.case.turns[0], given.exchange
        exchange = replace(
            found, prompt=turn.message.prompt or found.prompt, reference=turn.reference or found.reference
        )
        return self._keep(*self._judged(exchange, turn, turn.checks, answered=False))

    def _converse(self) -> bool:
        assert self.case.target
        chat = self.context.open(self.case, self.case.target, self.number)
        for index in range(len(self.case.turns)):
            turn, later = self.case.turns[index], self.case.turns[index + 1 : index + 2]
            answered = any(each.message.decision for each in later)
            if turn.message.decision and not (self._exchanges and self._exchanges[-1].reply.paused_at):
                return self._nothing_to_answer(turn)
            if turn.simulation:
                went_well = self._simulate(chat, turn, turn.simulation, answered)
            else:
                exchange = Exchange(str(turn.message), self._send(chat, turn.message), turn.reference)
                exchange, verdicts = self._judged(exchange, turn, turn.checks, answered)
                went_well = self._keep(exchange, verdicts + self._save(turn))
            if not went_well:
                return False
        return True

    def _send(self, chat: Chat, message: Message, simulated: bool = False) -> Reply:
        try:
            reply = chat.send(message)
        except NoVerdict:
            self._turns.append(TurnResult(str(message), simulated=simulated))
            raise
        self.said.append((message, reply))
        return reply

    def _judged(
        self, exchange: Exchange, turn: Turn, checks: tuple[BoundCheck, ...], answered: bool
    ) -> tuple[Exchange, tuple[Verdict, ...]]:
        paused = bool(exchange.reply.paused_at)
        if paused and (answered or _expects_pause((*turn.always, *turn.checks, *self.case.checks))):
            exchange = replace(exchange, pause_expected=True)
        self._exchanges.append(exchange)
        verdicts = self._check(turn.always + checks)
        if paused and not exchange.pause_expected:
            remedy = "if it should, add `- waits_for_approval`, or a next turn with `approve: true`"
            found = verdict(False, "the run to finish", "it paused for approval", remedy)
            verdicts += (replace(found, check="pause", span=turn.span),)
        return exchange, verdicts

    def _nothing_to_answer(self, turn: Turn) -> bool:
        remedy = "see why the turn before did not reach the step that needs approval"
        found = verdict(False, "a pause for approval to answer", "the flow did not pause", remedy)
        found = replace(found, check="pause", span=turn.span)
        self._turns[-1] = replace(self._turns[-1], verdicts=(*self._turns[-1].verdicts, found))
        return False

    def _save(self, turn: Turn) -> tuple[Verdict, ...]:
        """Only failures are verdicts: saving a value is no check."""
        for save in turn.saves:
            expected = f'a value to save as "{save.name}"'
            try:
                self._saved[save.name] = saved_value(save, self._exchanges[-1].reply.answer)
            except ValueError as error:
                return (Verdict(Status.FAIL, expected, str(error), "see the answer", check="save", span=save.span),)
            except NoVerdict as error:
                return (Verdict(Status.ERROR, "", error.message, error.remedy, check="save", span=save.span),)
        if turn.saves and self.case.with_saved:
            try:
                self.case = replace(self.case.with_saved(self._saved), info=self.case.info)
            except Refused as refusal:
                problem = next(problem for problem in refusal.problems if not problem.warning)
                found = f"with the saved value, {problem.message}"
                return (Verdict(Status.ERROR, "", found, problem.remedy, check="save", span=problem.span),)
        return ()

    def _simulate(self, chat: Chat, turn: Turn, simulation: Simulation, answered: bool) -> bool:
        from forjinn_spec.engine.simulation import next_message

        log, sent = list[JudgeCall](), 0
        try:
            message, reason = next_message(simulation, self._subject(0), log)
            while message is not None and sent < simulation.max_turns:
                exchange = Exchange(message, self._send(chat, Message(message), simulated=True), turn.reference)
                sent += 1
                if not self._keep(*self._judged(exchange, turn, (), answered), simulated=True):
                    return False
                if exchange.reply.paused_at:  # Only a person can answer a pause, so the user's part ends here.
                    message, reason = None, "the flow waits for approval, as the case expects"
                else:
                    message, reason = next_message(simulation, self._subject(sent), log)
        except Missing as missing:
            skipped = Verdict(Status.SKIP, "", f"no user can be simulated: {missing.reason}", missing.remedy)
            self._turns.append(TurnResult(simulation.goal, None, (replace(skipped, check="simulate", span=turn.span),)))
            return False
        expected = f"the user to reach the goal {quote(simulation.goal)} within {count(simulation.max_turns, 'turn')}"
        goal = verdict(message is None, expected, f"the judge says {quote(reason, 600)}", "read the conversation")
        goal = replace(goal, check="simulate", span=turn.span, judge_calls=tuple(log))
        verdicts = (goal, *self._check(turn.checks, sent), *self._save(turn))
        self._turns[-1] = replace(self._turns[-1], verdicts=self._turns[-1].verdicts + verdicts)
        return not any(map(went_wrong, verdicts))
