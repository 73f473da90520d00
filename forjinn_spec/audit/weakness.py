"""What a case would not notice: its recorded replies are mutated, and its checks are run again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from forjinn_spec.agents.replay import Replay
from forjinn_spec.authoring import spoilings
from forjinn_spec.authoring.offline import run_on_replies
from forjinn_spec.authoring.suggestions import Suggestion, Topic, passes, suggest
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.model import Exchange, NoVerdict, Reply, Status
from forjinn_spec.results import CaseResult
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.recording_folders import recordings_of
from forjinn_spec.spec.plan import Case

_FALLBACK_CHECK = "judge: The answer …"
_RED = (Status.FAIL, Status.ERROR)


@dataclass(frozen=True)
class Miss:
    """A mutation that a case did not notice."""

    mutation: str
    check_to_add: str
    """A check that would notice it, as YAML."""


@dataclass(frozen=True)
class Weakness:
    """What one case made of the mutations."""

    case: Case
    tried: int = 0
    """How many mutations changed its replies."""
    missed: tuple[Miss, ...] = ()
    why_not_tried: str = ""
    skipped_checks: tuple[str, ...] = ()
    """Its checks that could not run here, such as those that need a judge."""

    @property
    def notices_nothing(self) -> bool:
        return self.tried > 0 and len(self.missed) == self.tried and not self.skipped_checks


@dataclass(frozen=True)
class _Mutation:
    """One way to make a reply wrong."""

    name: str
    apply: Callable[[Reply], Reply]
    noticed_by: tuple[Topic, ...] = (Topic.TEXT, Topic.NUMBERS)
    """The topics of the checks that would notice it."""


def find_weaknesses(project: Project, cases: Sequence[Case]) -> list[Weakness]:
    """One entry for each case that calls an agent and should pass. Those without a recording come first."""
    replay = Replay(recordings_of(project), project.secrets.scrub)
    weaknesses = []
    recorded = []
    for case in cases:
        if not case.target or case.skip or case.known_issue or case.variant:
            continue
        try:
            recorded.append((case, _recorded_turns(case, replay)))
        except NoVerdict as error:
            weaknesses.append(Weakness(case, why_not_tried=str(error)))

    run = partial(run_on_replies, settings=project.settings, secrets=project.secrets)
    answers = [turns[-1].reply.answer for _, turns in recorded]
    for index, (case, turns) in enumerate(recorded):
        mutations = _mutations(_another_answer(answers, index))
        weaknesses.append(_try_mutations(case, turns, mutations, run, project.catalog))
    return weaknesses


def _recorded_turns(case: Case, replay: Replay) -> list[Exchange]:
    if any(turn.simulation for turn in case.turns):
        raise NoVerdict("its user is simulated, which needs the judge")
    return replay.first_attempt(case)


def _try_mutations(
    case: Case,
    turns: list[Exchange],
    mutations: list[_Mutation],
    run: Callable[[Case, list[Reply]], CaseResult],
    catalog: Catalog,
) -> Weakness:
    replies = [turn.reply for turn in turns]
    as_recorded = run(case, replies)
    if as_recorded.status in _RED:
        return Weakness(case, why_not_tried=f"it does not pass as recorded: {as_recorded.message}")

    suggested = [(turn, suggest(turn, catalog)) for turn in reversed(turns)]
    tried = 0
    missed = []
    for mutation in mutations:
        mutated = [mutation.apply(reply) for reply in replies]
        if mutated == replies:
            continue
        tried += 1
        if run(case, mutated).status not in _RED:
            missed.append(Miss(mutation.name, _check_to_add(mutation, suggested, catalog)))
    return Weakness(case, tried=tried, missed=tuple(missed), skipped_checks=_skipped_checks(as_recorded))


def _check_to_add(mutation: _Mutation, suggested: list[tuple[Exchange, list[Suggestion]]], catalog: Catalog) -> str:
    for turn, suggestions in suggested:
        mutated = replace(turn, reply=mutation.apply(turn.reply))
        for suggestion in suggestions:
            if suggestion.topic in mutation.noticed_by and not passes(suggestion.check, mutated, catalog):
                return suggestion.check.line
    return _FALLBACK_CHECK


def _skipped_checks(result: CaseResult) -> tuple[str, ...]:
    names = [verdict.check for verdict in result.verdicts() if verdict.status is Status.SKIP and not verdict.warning]
    return tuple(dict.fromkeys(names))


def _another_answer(answers: list[str], own_index: int) -> str | None:
    """A different answer from far away in the suite, since a neighbour may rightly have much the same one."""
    farthest = own_index + len(answers) // 2
    for step in range(len(answers)):
        answer = answers[(farthest + step) % len(answers)]
        if answer.strip() and answer != answers[own_index]:
            return answer
    return None


def _mutations(another_answer: str | None) -> list[_Mutation]:
    mutations = [_Mutation("an empty answer", spoilings.emptied), _Mutation("an apology", spoilings.with_apology)]
    if another_answer:
        mutations.append(_Mutation("another case's answer", partial(spoilings.with_answer, answer=another_answer)))
    mutations.append(_Mutation("the opposite answer", spoilings.with_opposite_answer))
    mutations.append(_Mutation("changed numbers", spoilings.with_other_digits, noticed_by=(Topic.NUMBERS,)))
    mutations.append(_Mutation("dropped tool calls", spoilings.without_tool_calls, noticed_by=(Topic.TOOLS,)))
    return mutations
