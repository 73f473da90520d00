"""Which judge decides a check, how many times it is asked, and how its votes make one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from forjinn_spec import limits
from forjinn_spec.checks.base import Check, Invalid, option
from forjinn_spec.checks.subject import Judge, Question, Subject
from forjinn_spec.model import JudgeCall, Status, Verdict

# It ends the prompts of every vote but the first. Recordings are keyed by it, so it must never change.
_LATER_VOTE = "\n\nThis is independent reading number {number}. Go through the material afresh before you reply."
_ONE_LOCAL_VOTE = "the local judge always decides alike, so it voted once"
_WORDS = {
    Status.PASS: "yes",
    Status.FAIL: "no",
    Status.SKIP: "skipped",
    Status.ERROR: "without a verdict",
}


@dataclass(frozen=True, kw_only=True)
class Voted(Check):
    """A check that a judge votes on. A subclass writes `vote`."""

    votes: int = option("Ask so many times, an odd number, and take the majority.", 1, minimum=1, maximum=limits.VOTES)
    by: str | None = option("The judge that decides: a name under `judges` in forjinn.yaml.", None)

    def require_odd_votes(self) -> None:
        """Raises Invalid when the votes could end in a tie."""
        if self.votes % 2 == 0:
            raise Invalid(f"{self.votes} votes could end in a tie", "give an odd number, such as `votes: 3`")

    def vote(self, subject: Subject) -> Verdict:
        """One verdict of the judge in `subject.helpers`."""
        raise NotImplementedError

    def evaluate(self, subject: Subject) -> Verdict:
        helpers = subject.helpers.with_judge(self.by)
        subject = replace(subject, helpers=helpers)
        if self.votes == 1:
            return self.vote(subject)
        if helpers.judge is None:
            return _with_remark_if_decided(self.vote(subject), _ONE_LOCAL_VOTE)

        tasks = [partial(self.vote, subject)]
        for number in range(2, self.votes + 1):
            later_helpers = replace(helpers, judge=_LaterVote(helpers.judge, number))
            tasks.append(partial(self.vote, replace(subject, helpers=later_helpers)))
        return majority(helpers.run_all(tasks))


class _LaterVote(NamedTuple):
    """The judge, asked with the vote's number at the end of each prompt.

    A prompt of its own keeps a vote apart in the cache and the recordings, and lets it differ at temperature 0.
    """

    judge: Judge
    number: int

    def ask(self, question: Question, log: list[JudgeCall]) -> Any:
        prompt = question.prompt + _LATER_VOTE.format(number=self.number)
        return self.judge.ask(question._replace(prompt=prompt), log)


def majority(votes: Sequence[Verdict]) -> Verdict:
    """The verdict of more than half of all the votes, counting those that went wrong. Without one, an error."""
    result = _deciding_vote(votes)
    if len({vote.status for vote in votes}) > 1:
        result = replace(result, found=f"{result.found} ({_describe_split(votes, result)})")
    elif result.status in (Status.PASS, Status.FAIL):
        result = replace(result, found=f"{result.found} (all {len(votes)} votes agree)")
    return replace(result, judge_calls=tuple(call for vote in votes for call in vote.judge_calls))


def _deciding_vote(votes: Sequence[Verdict]) -> Verdict:
    """The vote that completes a majority, counting from its firmest. When all gave a score, that is the median."""
    needed = len(votes) // 2 + 1
    for status in (Status.PASS, Status.FAIL, Status.SKIP):
        alike = [vote for vote in votes if vote.status is status]
        if len(alike) >= needed:
            alike.sort(key=lambda vote: vote.score or 0, reverse=status is Status.PASS)
            return alike[needed - 1]
    for vote in votes:
        if vote.status is Status.ERROR:
            return vote
    remedy = "read the judge's replies in the report, and use a stronger judge or a plainer check"
    return Verdict(Status.ERROR, found="no verdict has a majority", remedy=remedy, options=votes[0].options)


def _describe_split(votes: Sequence[Verdict], result: Verdict) -> str:
    """The count of each kind of vote, and what the first one that differs from the result found."""
    statuses = [vote.status for vote in votes]
    counts = [f"{statuses.count(status)} {word}" for status, word in _WORDS.items() if status in statuses]
    differing = [number for number, status in enumerate(statuses, 1) if status is not result.status]
    number = differing[0]
    return f"the votes were split: {', '.join(counts)}; in vote {number}, {votes[number - 1].found}"


def _with_remark_if_decided(verdict: Verdict, remark: str) -> Verdict:
    if verdict.status in (Status.PASS, Status.FAIL):
        return replace(verdict, found=f"{verdict.found} ({remark})")
    return verdict
