"""What `calibrate` prints, and its exit code."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from forjinn_spec.analysis.stats import wilson
from forjinn_spec.audit import calibration
from forjinn_spec.audit.calibration import JudgedLabel, Pairs
from forjinn_spec.model import NoVerdict, Status
from forjinn_spec.reports.formatting import gate_line
from forjinn_spec.reports.terminal import indented, say
from forjinn_spec.results import Gate
from forjinn_spec.text import count, figure, percent, quote

_MOST_LISTED = 5
_ROUNDING_ERROR = 1e-9


def show(rows: Sequence[JudgedLabel], by_column: str | None) -> None:
    """Print the figures of each check, and of each value of a column, and then the worst disagreements."""
    for title, members in _groups(rows, by_column):
        say(f"{title}: {count(len(members), 'row')}", "bold")
        say(indented("\n".join(_group_lines(members))) + "\n")
    worst = _worst_disagreements(rows)
    if worst:
        say("Worst disagreements", "bold")
        say(indented("\n".join(worst)))


def conclude(rows: Sequence[JudgedLabel], min_agreement: float | None) -> int:
    """Print the gate, if there is one, and give the exit code. Raises NoVerdict if a row was not decided."""
    undecided = [row for row in rows if not row.decided]
    if undecided:
        raise NoVerdict(f"No verdict: the judge did not decide {count(len(undecided), 'row')}.")
    if min_agreement is None:
        return 0
    agreement = calibration.agreement(calibration.pairs_of(rows))
    met = agreement >= min_agreement - _ROUNDING_ERROR
    say(gate_line(Gate("agreement", agreement, f"at least {percent(min_agreement)}", met)))
    return 0 if met else 1


def _groups(rows: Sequence[JudgedLabel], by_column: str | None) -> list[tuple[str, list[JudgedLabel]]]:
    by_title = defaultdict(list)
    for row in rows:
        by_title[row.verdict.check].append(row)
        if by_column:
            value = row.label.row[by_column.casefold()]
            by_title[f"{row.verdict.check}, {by_column} {value}"].append(row)
    groups = [(title, by_title[title]) for title in sorted(by_title)]
    if _mixes_checks(rows):
        groups.append(("All checks", list(rows)))
    return groups


def _mixes_checks(rows: Sequence[JudgedLabel]) -> bool:
    return len({row.verdict.check for row in rows}) > 1


def _group_lines(rows: Sequence[JudgedLabel]) -> list[str]:
    undecided = [row.verdict for row in rows if row.verdict.status in (Status.SKIP, Status.ERROR)]
    reasons = Counter(f"{verdict.found}; {verdict.remedy}" for verdict in undecided)
    lines = [f"no verdict on {count(times, 'row')}: {reason}" for reason, times in reasons.most_common(_MOST_LISTED)]
    decided = [row for row in rows if row.decided]
    if decided:
        lines += _figure_lines(calibration.pairs_of(decided))
        if not _mixes_checks(decided):
            lines += _threshold_lines(decided)
    return lines


def _line(title: str, text: str) -> str:
    return f"{title:<19}{text}"


def _figure_lines(pairs: Pairs) -> list[str]:
    too_generous = pairs.count((False, True))
    too_harsh = pairs.count((True, False))
    low, high = wilson(len(pairs) - too_generous - too_harsh, len(pairs)) or (0, 1)
    agreement = calibration.agreement(pairs)
    return [
        _line("agreement", f"{percent(agreement)} (95% interval {percent(low)} to {percent(high)})"),
        _line("balanced accuracy", _with_interval(pairs, calibration.balanced_accuracy)),
        _line("kappa", _with_interval(pairs, calibration.kappa)),
        _line("too generous", f"{too_generous} (the judge passed what the person failed)"),
        _line("too harsh", f"{too_harsh} (the judge failed what the person passed)"),
    ]


def _with_interval(pairs: Pairs, measure: Callable[[Pairs], float | None]) -> str:
    value = measure(pairs)
    if value is None:
        return "unknown: it needs both passing and failing labels"
    low, high = calibration.bootstrap(pairs, measure)
    if low == high:  # Resampling rows that are all alike says nothing of other rows.
        return f"{_three_decimals(value)} (these rows give no interval; see that of the agreement)"
    return f"{_three_decimals(value)} (95% interval {_three_decimals(low)} to {_three_decimals(high)})"


def _three_decimals(value: float) -> str:
    return f"{value:.3f}".replace("-0.000", "0.000")


def _threshold_lines(rows: Sequence[JudgedLabel]) -> list[str]:
    scores = [(row.label.passes, row.verdict.score) for row in rows if row.verdict.score is not None]
    if all(score in (0, 1) for _, score in scores):
        return [_line("threshold", "none to suggest: every score is 0 or 1")]
    thresholds = [row.verdict.threshold for row in rows if row.verdict.score is not None]
    current = thresholds[0] or 1
    found = calibration.suggest_threshold(scores, current)
    if found is None:
        reason = f"that takes {calibration.FEWEST_ROWS} rows, with two of each verdict"
        return [_line("threshold", f"none to suggest: {reason}")]
    accuracy = f"balanced accuracy {found.held_out_accuracy:.3f}"
    return [
        _line("threshold", f"now {figure(current)}; suggested at_least: {figure(found.suggested)}"),
        _line("", f"{accuracy} on rows that it was not fitted to ({calibration.FOLDS} folds)"),
    ]


def _worst_disagreements(rows: Sequence[JudgedLabel]) -> list[str]:
    differing = [row for row in rows if row.decided and row.label.passes != row.judge_passes]
    differing.sort(key=_score_gap, reverse=True)
    lines = []
    for row in differing[:_MOST_LISTED]:
        opinion = "passed" if row.label.passes else "failed"
        answer = quote(row.label.turns[-1].reply.answer, 120)
        lines.append(f"{row.label.place}: the person {opinion} {answer}\n  {row.verdict.check}: {row.verdict.found}")
    return lines


def _score_gap(row: JudgedLabel) -> float:
    return abs(_as_score(row.verdict.score, row.judge_passes) - _as_score(row.label.score, row.label.passes))


def _as_score(score: float | None, passes: bool) -> float:
    if score is not None:
        return score
    return 1 if passes else 0
