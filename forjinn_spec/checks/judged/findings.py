"""What a judged check measured, and the ways to combine two measurements."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A score, before it is held against the check's threshold."""

    score: float  # From 0 to 1.
    detail: str = ""  # Why it is not higher, for the verdict's message.


def lowest(*findings: Finding) -> Finding:
    return min(findings, key=lambda finding: finding.score)


def all_or_nothing(finding: Finding) -> Finding:
    """The finding with a score of 0, unless nothing is wrong."""
    if finding.score < 1:
        return Finding(0, finding.detail)
    return finding


def weighted(*parts: tuple[float, Finding]) -> Finding:
    """The weighted sum of findings, each given as (weight, finding)."""
    total = sum(weight * finding.score for weight, finding in parts)
    details = [finding.detail for _, finding in parts]
    return Finding(min(1.0, total), join_details(*details))


def f1(precision: Finding, recall: Finding) -> Finding:
    """The harmonic mean of precision and recall."""
    detail = join_details(precision.detail, recall.detail)
    total = precision.score + recall.score
    if total == 0:
        return Finding(0, detail)
    return Finding(2 * precision.score * recall.score / total, detail)


def join_details(*details: str) -> str:
    """Several details as one, without empty ones and repeats."""
    return "; ".join(dict.fromkeys(detail for detail in details if detail))
