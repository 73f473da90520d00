"""Telling English, which the local judge reads, from other languages."""

import re

from forjinn_spec.judges.loading import valid_unicode

# The detector often takes terse English for Nigerian Pidgin, and "zxx" is its code for text that is no language.
_READ_AS_ENGLISH = ("en", "pcm", "zxx")
_CLEAR_LEAD = 25  # In log-likelihood. A name or a few words can give another language a smaller lead by chance.
_CODE_OR_ADDRESS = re.compile(r"[0-9_/@]")


def is_another_language(text: str) -> bool:
    """Whether a text is clearly not English. A few words are often too few to tell."""
    import py3langid

    words = [word for word in valid_unicode(text).split() if not (word.isascii() and _CODE_OR_ADDRESS.search(word))]
    scores: dict[str, float] = dict(py3langid.rank(" ".join(words)))
    english = max(score for language, score in scores.items() if language in _READ_AS_ENGLISH)
    return max(scores.values()) - english > _CLEAR_LEAD
