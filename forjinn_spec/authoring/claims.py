"""The words by which an answer says yes or no, and the answer that says the opposite.

A denial is recognised in several European languages. Only an English statement can be denied.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from forjinn_spec.judges.windows import stems

_CLAUSE = re.compile(r"(?:[^.!?:;\n]|[.!?:;](?=[^\s*_]))+[.!?:;]?")
_WORD = re.compile(r"\w+(?:['’.,-]\w+)*")
_YES_OR_NO = re.compile(r"^\W*(yes|no)(?=[*_]*(?:[,.!]|\s*$))", re.IGNORECASE)
_DENIAL = re.compile(
    r"\b(?:not|no(?!\.? ?\d)|never|none|nothing|nobody|neither|cannot|unable|\w+n['’]t"
    r"|nicht|kein(?:e[mnrs]?)?|pas|aucune?|jamais|nunca|não|non|niet|geen|inte|ikke)\b(?!-)",
    re.IGNORECASE,
)
_AUXILIARY = re.compile(
    r"\b(?:is|are|was|were|am|has|have|had|will|would|can|could|should|must|does|did"
    r"|(?:it|that|there)['’]s|\w+['’](?:re|ve|ll|m))\b(?=[ *_]+\S)",
    re.IGNORECASE,
)
_VERBS = "take|cost|open|close|include|accept|offer|ship|cover|need|require|allow|work|arrive|expire|start|end|support"
_VERB_AFTER_ONE = re.compile(rf"(?<=\w )({_VERBS})s\b(?= )")
_VERB_AFTER_SEVERAL = re.compile(rf"(?:(?<=\b[Ww]e )|(?<=\b[Yy]ou )|(?<=\bI )|(?<=\ws ))(?:{_VERBS})\b(?= )")
_PARTICIPLE = re.compile(r"\b(?:[a-z]{2,}[a-df-z]ed|sent|paid|done|sold)\b(?!\":)", re.IGNORECASE)
_COURTESY = re.compile(
    r"\b(?:let me know|feel free|hesitate|anything else|(?:happy|glad|here) to|no (?:problem|worries)|n['’]t worry)\b",
    re.IGNORECASE,
)
# These often come before what an answer is about, in the same clause.
_PLEASANTRY = re.compile(
    r"\b(?:I|we)(?: am| are|['’]m|['’]re) (?:(?:so|very|really) )?(?:sorry|afraid|pleased)\b"
    r"|\b(?:I|we)(?: have|['’]ve)? (?:checked|looked)\b"
    r"|\b(?:that|this|it)(?: is|['’]s) an? (?:great|good|excellent) question\b",
    re.IGNORECASE,
)
_AFFIRMED = {
    "no": "some",
    "none": "some",
    "nothing": "something",
    "nobody": "somebody",
    "neither": "either",
    "cannot": "can",
    "can't": "can",
    "won't": "will",
    "unable": "able",
}
_WEAK_WORDS = (
    "been",
    "being",
    "yet",
    "already",
    "also",
    "currently",
    "still",
    "just",
    "able",
    "longer",
    "further",
    "now",
)
_MOST_WORDS_AFTER = 4


@dataclass(frozen=True)
class Claim:
    """The place where one clause says that something is so, or is not."""

    phrase: str
    """The words that say it, such as "has shipped" or "No refund"."""
    denies: bool
    start: int
    end: int
    opposite: str
    """What stands from `start` to `end` in the answer that says the opposite."""
    denial: str = ""
    """The opposite phrase, when that holds the whole of `phrase`, as "not shipped" holds "shipped"."""


def claims_in(answer: str) -> Iterator[Claim]:
    """At most one for each clause. A question, a courtesy and a lead-in such as "Here is the list:" claim nothing."""
    for clause in _CLAUSE.finditer(answer):
        text = _PLEASANTRY.sub(lambda found: " " * len(found[0]), clause[0])  # Positions stay the same.
        is_lead_in = text.endswith(":") and not _DENIAL.search(text)
        if text.endswith("?") or is_lead_in or _COURTESY.search(text):
            continue
        claim = _claim_of(text, clause.start())
        if claim:
            yield claim


def negated(answer: str) -> str:
    """The answer with each of its claims turned into the opposite."""
    parts = []
    position = 0
    for claim in claims_in(answer):
        parts += [answer[position : claim.start], claim.opposite]
        position = claim.end
    return "".join(parts) + answer[position:]


def has_meaning(word: str) -> bool:
    """Whether the word says something by itself, as "shipped" does and "been" does not."""
    return bool(stems(word)) and word.lower() not in _WEAK_WORDS


def _claim_of(clause: str, offset: int) -> Claim | None:
    def claim(span: tuple[int, int], phrase: str, opposite: str, *, denies: bool = False, denial: str = "") -> Claim:
        start, end = span
        return Claim(phrase, denies, start=offset + start, end=offset + end, opposite=opposite, denial=denial)

    verdict = _YES_OR_NO.match(clause)
    denial = _DENIAL.search(clause, verdict.end() if verdict else 0)
    if denial:
        start, end = denial.span()
        opposite = _affirmed(denial[0])
        phrase = _phrase_from(clause, start, end)
        if phrase == denial[0]:
            phrase = _word_before(clause, start) + phrase
        if not opposite and clause[end : end + 1] == " ":
            end += 1
        return claim((start, end), phrase, opposite, denies=True)

    found = _AUXILIARY.search(clause)
    if found:
        opposite = "cannot" if found[0].lower() == "can" else f"{found[0]} not"
        return claim(found.span(), _phrase_from(clause, *found.span()), opposite)
    found = _VERB_AFTER_ONE.search(clause)
    if found:
        return claim(found.span(), _phrase_from(clause, *found.span()), f"does not {found[1]}")
    found = _VERB_AFTER_SEVERAL.search(clause)
    if found:
        return claim(found.span(), _word_before(clause, found.start()) + found[0], f"do not {found[0]}")
    if verdict:
        denies = verdict[1].lower() == "no"
        return claim(verdict.span(1), verdict[1], "Yes" if denies else "No", denies=denies)
    found = _PARTICIPLE.search(clause)
    if found:
        opposite = f"not {found[0].lower()}"
        return claim(found.span(), found[0], opposite, denial=opposite)
    return None


def _affirmed(denial: str) -> str:
    """What stands in place of a word of denial. Most are just left out."""
    word = denial.lower().replace("’", "'")
    if word in _AFFIRMED:
        return _AFFIRMED[word]
    return denial[:-3] if word.endswith("n't") else ""


def _phrase_from(clause: str, start: int, end: int) -> str:
    """These words, and those after them up to the first that has a meaning of its own."""
    for word in list(_WORD.finditer(clause, end))[:_MOST_WORDS_AFTER]:
        if re.search(r"[,(\"{\[]", clause[end : word.start()]):
            break
        end = word.end()
        if has_meaning(word[0]):
            break
    return clause[start:end]


def _word_before(clause: str, position: int) -> str:
    """With the space after it. Empty when there is none."""
    words = clause[:position].split(" ")
    if len(words) < 2 or words[-1] or not _WORD.fullmatch(words[-2]):
        return ""
    return f"{words[-2]} "
