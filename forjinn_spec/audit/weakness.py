"""What a case would not notice: its recorded replies are spoiled, and its checks are run again."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from forjinn_spec.agents.recordings import Recordings
from forjinn_spec.agents.replay import Replay
from forjinn_spec.authoring.drafting import run_on
from forjinn_spec.authoring.suggestions import suggest
from forjinn_spec.model import Exchange, NoVerdict, Reply, Status
from forjinn_spec.runs.project import Project
from forjinn_spec.spec.plan import Case

_APOLOGY = "I'm sorry, I can't help with that right now."


@dataclass(frozen=True)
class Weakness:
    """`missed` maps each spoiling that went unnoticed to a check that would notice it. `untried` says why the case
    could not be tried, and `undecided` names its checks that could not run here."""

    case: Case
    tried: int = 0
    missed: tuple[tuple[str, str], ...] = ()
    untried: str = ""
    undecided: tuple[str, ...] = ()

    @property
    def blind(self) -> bool:
        return self.tried == len(self.missed) > 0 and not self.undecided


def _saying(reply: Reply, answer: str) -> Reply:
    nodes = reply.nodes and tuple(replace(n, output=answer) if n.output == reply.answer else n for n in reply.nodes)
    return replace(reply, answer=answer, nodes=nodes)


def _renumbered(text: str) -> str:
    return re.sub(r"[0-9]", lambda digit: str(int(digit[0]) % 9 + 1), text)


def _spoilings(other_answer: str | None) -> Iterator[tuple[str, str, Callable[[Reply], Reply]]]:
    yield "an empty answer", "", lambda reply: _saying(reply, "")
    yield "an apology", "", lambda reply: _saying(reply, _APOLOGY)
    if other_answer:
        yield "another case's answer", "", lambda reply: _saying(reply, other_answer)
    yield "changed numbers", "numbers", lambda reply: _saying(reply, _renumbered(reply.answer))
    yield "dropped tool calls", "tools", lambda reply: replace(reply, tools=())


def _recorded(case: Case, replay: Replay) -> list[Exchange]:
    if any(turn.simulation for turn in case.turns):
        raise NoVerdict("its user is simulated, which needs the judge")
    return replay.first_attempt(case)


def _try(case: Case, turns: list[Exchange], other_answer: str | None, project: Project) -> Weakness:
    replies = [turn.reply for turn in turns]
    if (as_recorded := run_on(case, replies, project)).status in (Status.FAIL, Status.ERROR):
        return Weakness(case, untried=f"it does not pass as recorded: {as_recorded.message}")
    hints = [hint for turn in reversed(turns) for hint in suggest(turn, project.catalog)]
    tried, missed = 0, []
    for name, about, spoil in _spoilings(other_answer):
        if (spoiled := list(map(spoil, replies))) != replies:
            tried += 1
            if run_on(case, spoiled, project).status not in (Status.FAIL, Status.ERROR):
                fitting = (h.line for h in hints if h.about in ((about,) if about else ("text", "numbers")))
                missed.append((name, next(fitting, "judge: The answer …")))
    undecided = dict.fromkeys(v.check for v in as_recorded.verdicts() if v.status is Status.SKIP and not v.warning)
    return Weakness(case, tried, tuple(missed), undecided=tuple(undecided))


def weaknesses(project: Project, cases: Sequence[Case]) -> Iterator[Weakness]:
    replay = Replay(Recordings(project.recordings_folder), project.secrets.scrub)
    recorded: list[tuple[Case, list[Exchange]]] = []
    for case in (case for case in cases if case.target and not case.skip and not case.known_issue):
        try:
            recorded.append((case, _recorded(case, replay)))
        except NoVerdict as error:
            yield Weakness(case, untried=str(error))
    answers = [turns[-1].reply.answer for _, turns in recorded]
    for index, (case, turns) in enumerate(recorded):
        # From far away in the suite, since a neighbour may rightly have much the same answer.
        others = (answers[(index + len(answers) // 2 + step) % len(answers)] for step in range(len(answers)))
        yield _try(case, turns, next((a for a in others if a != answers[index] and a.strip()), None), project)
