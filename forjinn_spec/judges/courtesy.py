"""Telling the sentences that assert something from questions, lead-ins and courtesy."""

import re

from forjinn_spec.judges.windows import stems

_SMALL_TALK = re.compile(
    r"(?i)\W*(?:(?:oh|well|yes|yeah|no|hmm|wow)\W+)*(?:i(?:'m| am) (?:not (?:\w+ )?sure|sorry|glad|happy)"
    r"|i (?:do not|don't) (?:know|have)|that(?:'s| is| sounds) (?:\w+ )?(?:great|cool|true|right|interesting|awesome)"
    r"|thank|sorry|hello|hi\b|you(?:'re| are) welcome|let me know|i hope)"
)
_MOST_WORDS_OF_SMALL_TALK = 3
# A sentence that is made of these words alone states no fact about anything but the conversation.
_COURTESY_STEMS = stems(
    "absolutely additional answer anything apologise apologies ask assist assistance certainly confusion course "
    "day detail else enjoy feel further glad good great happy hear help helpful hesitate hope if inconvenience "
    "information let like lovely need news nice please problem question sorry summary overview thank there want welcome"
)
_COURTESY_PHRASE = re.compile(r"(?i)\b(?:feel free|(?:do not|don't) hesitate|no problem|reach out)\b")
_OPENING = re.compile(r"(?i)^(?:(?:good|great) (?:news|question)|sure|of course|certainly|unfortunately)[:,] +(?=\w)")


def without_opening(sentence: str) -> str:
    """The sentence without an opening such as "Good news:", which no source would support."""
    return _OPENING.sub("", sentence)


def asserts_something(sentence: str) -> bool:
    """Whether a sentence is more than a question, a lead-in or courtesy."""
    if sentence.endswith(("?", "\N{ARABIC QUESTION MARK}", ":")):
        return False
    if stems(_COURTESY_PHRASE.sub("", sentence)) <= _COURTESY_STEMS:
        return False
    words = stems(sentence)
    if any(word.isdigit() for word in words):
        return True
    return len(words) > _MOST_WORDS_OF_SMALL_TALK or _SMALL_TALK.match(sentence) is None
