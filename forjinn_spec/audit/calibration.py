"""How well a judge agrees with people."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from forjinn_spec.analysis.stats import percentile, wilson
from forjinn_spec.audit.labels import Label
from forjinn_spec.checks.subject import Subject
from forjinn_spec.model import Status, Verdict
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.wiring import services_for
from forjinn_spec.text import count, figure, percent, quote

Pairs = Sequence[tuple[bool, bool]]  # The person's verdict and the judge's.
Judged = tuple[Label, Verdict]
_FOLDS, _RESAMPLES, _FEWEST = 5, 1000, 10


def agreement(pairs: Pairs) -> float:
    return sum(person == judge for person, judge in pairs) / len(pairs)


def balanced_accuracy(pairs: Pairs) -> float | None:
    sides = [[pair for pair in pairs if pair[0] is side] for side in (True, False)]
    return sum(map(agreement, sides)) / 2 if all(sides) else None


def kappa(pairs: Pairs) -> float | None:
    person, judge = (sum(pair[side] for pair in pairs) / len(pairs) for side in (0, 1))
    chance = person * judge + (1 - person) * (1 - judge)
    return (agreement(pairs) - chance) / (1 - chance) if chance < 1 else None


def bootstrap(pairs: Pairs, measure: Callable[[Pairs], float | None]) -> tuple[float, float]:
    """A 95% interval. The seed is fixed, so that the same labels give the same figures."""
    chance = random.Random(0)
    samples = (measure(chance.choices(pairs, k=len(pairs))) for _ in range(_RESAMPLES))
    values = sorted(value for value in samples if value is not None)
    return percentile(values, 0.025), percentile(values, 0.975)


def _at(threshold: float, scored: Sequence[tuple[bool, float]]) -> Pairs:
    return [(person, score >= threshold) for person, score in scored]


def _best_threshold(scored: Sequence[tuple[bool, float]], now: float) -> float:
    candidates = {now, *(step / 20 for step in range(1, 21))}
    return max(candidates, key=lambda t: (balanced_accuracy(_at(t, scored)) or 0, -abs(t - now), t))


@dataclass(frozen=True)
class Threshold:
    """`held_out` is the balanced accuracy when each row is decided by a threshold fitted on the other rows."""

    suggested: float
    held_out: float


def suggest_threshold(scored: Sequence[tuple[bool, float]], now: float) -> Threshold | None:
    if len(scored) < _FEWEST or min(sum(person is side for person, _ in scored) for side in (True, False)) < 2:
        return None
    rows = sorted(random.Random(0).sample(list(scored), len(scored)), key=lambda row: row[0])
    tried: list[tuple[bool, bool]] = []
    for fold in range(_FOLDS):
        others = [row for number, row in enumerate(rows) if number % _FOLDS != fold]
        tried += _at(_best_threshold(others, now), rows[fold::_FOLDS])
    return Threshold(_best_threshold(rows, now), balanced_accuracy(tried) or 0)


def judge_labels(project: Project, labels: Sequence[Label]) -> list[Judged]:
    with services_for(project) as services, ThreadPoolExecutor(project.request.jobs or project.settings.jobs) as pool:
        helpers = services.helpers

        def judge(label: Label) -> Judged:
            subject = Subject(label.turns[-label.judged :], label.turns[: -label.judged], helpers)
            return label, project.secrets.scrub(label.check.run(subject))

        try:
            return list(pool.map(judge, labels))
        finally:
            services.network.calls.stopped.set()
            pool.shutdown(cancel_futures=True)


def decided(rows: Sequence[Judged]) -> list[Judged]:
    return [row for row in rows if row[1].status in (Status.PASS, Status.FAIL)]


def pairs_of(rows: Sequence[Judged]) -> Pairs:
    return [(label.passes, verdict.status is Status.PASS) for label, verdict in decided(rows)]


def _figures(pairs: Pairs) -> Iterator[str]:
    tally = Counter(pairs)
    low, high = wilson(tally[True, True] + tally[False, False], len(pairs)) or (0, 1)
    yield f"agreement          {percent(agreement(pairs))} (95% interval {percent(low)} to {percent(high)})"
    for name, measure in (("balanced accuracy", balanced_accuracy), ("kappa", kappa)):
        if (value := measure(pairs)) is None:
            yield f"{name:<19}unknown: it needs both passing and failing labels"
        else:
            low, high = bootstrap(pairs, measure)
            yield f"{name:<19}{value:.3f} (95% interval {low:.3f} to {high:.3f})"
    yield f"too generous       {tally[False, True]} (the judge passed what the person failed)"
    yield f"too harsh          {tally[True, False]} (the judge failed what the person passed)"


def _threshold_lines(rows: Sequence[Judged]) -> Iterator[str]:
    scored = [(label.passes, verdict.score) for label, verdict in rows if verdict.score is not None]
    if len({verdict.check for _, verdict in rows}) > 1:
        return
    if all(score in (0, 1) for _, score in scored):
        yield "threshold          none to suggest: every score is 0 or 1"
    elif found := suggest_threshold(scored, now := next(v.threshold or 1 for _, v in rows if v.score is not None)):
        yield f"threshold          now {figure(now)}; suggested at_least: {figure(found.suggested)}"
        yield f"{'':<19}balanced accuracy {found.held_out:.3f} on rows that it was not fitted to ({_FOLDS} folds)"
    else:
        yield f"threshold          none to suggest: that takes {_FEWEST} rows, with two of each verdict"


def findings(rows: Sequence[Judged]) -> Iterator[str]:
    for reason, times in Counter(
        f"{v.found}; {v.remedy}" for _, v in rows if v.status in (Status.SKIP, Status.ERROR)
    ).most_common(5):
        yield f"no verdict on {count(times, 'row')}: {reason}"
    if rows := decided(rows):
        yield from _figures(pairs_of(rows))
        yield from _threshold_lines(rows)


def worst_disagreements(rows: Sequence[Judged], most: int = 5) -> Iterator[str]:
    def gap(row: Judged) -> float:
        label, verdict = row
        given = (verdict.status is Status.PASS) if verdict.score is None else verdict.score
        return abs(given - (label.passes if label.score is None else label.score))

    differing = [row for row in decided(rows) if row[0].passes != (row[1].status is Status.PASS)]
    for label, verdict in sorted(differing, key=gap, reverse=True)[:most]:
        opinion = f"the person {'passed' if label.passes else 'failed'} {quote(label.turns[-1].reply.answer, 120)}"
        yield f"{label.place}: {opinion}\n  {verdict.check}: {verdict.found}"
