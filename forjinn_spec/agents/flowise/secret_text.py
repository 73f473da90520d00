"""Finding secrets in a text: by the name before them, by their place in an address, or by their shape."""

import re
from collections.abc import Iterator

from forjinn_spec.agents.flowise.components import plain, words_of

MARK = "[removed secret]"

_SECRET_NAME = re.compile(
    r"(?:secret|password|passwd|passphrase|token|authorization|cookie"
    r"|(?:api|access|account|app|auth|client|encryption|functions|license|master|private|secret|service|signing"
    r"|subscription)key)$"
)
_SECRET_WORDS = ("pwd", "pass", "pat", "auth")
# In a header or a query these are secrets too. Elsewhere a `key` or a `code` is usually not.
_SECRET_WORDS_IN_REQUESTS = ("key", "sig", "signature", "code", "appid", "session")
_NAMES_A_VARIABLE = re.compile(r"\{\{[^{}]*\}\}|\$\{[^{}]*\}|\$(?:vars|flow)\.[\w.]+|^\{\w+\}$")
_SCHEME = re.compile(r"(?i)^(?:bearer|basic|token)\b")

_NAME = re.compile(r"(?P<before>&amp;|[?&]|--)?(?<!\w)(?P<name>[A-Za-z][\w-]*)")
_QUOTE = r"""(?:\\?["'`]|&quot;)"""
_QUOTED_SECRET = rf"(?P<quote>{_QUOTE})(?P<secret>(?:\\.|[^\\\n]){{1,4000}}?)(?P=quote)"
_BARE_SECRET = r"""(?P<secret>[^\s"'`<>&;\\]+)"""
_KEY_LIKE = r"(?P<secret>(?=[\w.+/=-]*\d)[\w.+/=-]{12,})"
# What may follow the name of a secret.
_AFTER_A_NAME = (
    re.compile(rf"{_QUOTE}?\s*[:=]\s*{_QUOTED_SECRET}"),  # JSON and code.
    re.compile(rf"=(?!await |new |[\w.]+\(){_BARE_SECRET}"),  # Queries, connection strings and environments.
    re.compile(rf"(?:: ?(?:[A-Za-z]+ )?| is ){_KEY_LIKE}"),  # A header on one line, or a sentence.
    re.compile(rf"{_QUOTE}\s*,\s*(?:{_QUOTE}?value{_QUOTE}?\s*:\s*)?{_QUOTE}{_KEY_LIKE}{_QUOTE}"),  # A pair.
    re.compile(rf"\s*(?:\|\||\?\?|: ?string ?=)\s*{_QUOTE}{_KEY_LIKE}{_QUOTE}"),  # A fallback, or a typed name.
)
_AFTER_A_FLAG = (*_AFTER_A_NAME, re.compile(rf"{_QUOTE}\s*,\s*{_QUOTED_SECRET}"), re.compile(f" {_BARE_SECRET}"))
_BY_PLACE_OR_SHAPE = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?s)(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z))",
        r"""://[^\s/:@"'<>]*:(?P<secret>[^\s/"'<>]+)@""",
        r"://(?P<secret>[\w-]{16,})@",
        r"""(?:\s-u|--user) ["']?[^\s:"']+:(?P<secret>[^\s"'<>]+)""",
        rf"(?i)\b(?:api|access|secret) key(?::| is) ?{_KEY_LIKE}",
        r"""(?i);\s*(?:password|pwd)=(?P<secret>[^;"'<>\\\n]+);""",
        r"\b(?:Bearer|Basic) (?P<secret>(?=[\w.~+/-]*[\d=_]|[a-zA-Z]+[a-z][A-Z])[\w.~+/=-]{8,})",
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|hooks\.zapier\.com/hooks"
        r"|mcp\.zapier\.com/api/mcp/s|hook\.\w+\.make\.com|webhook\.office\.com)/(?P<secret>[\w/@=-]{8,})",
        r"://(?=[\w./-]{0,200}(?:mcp|hook))[\w.:/-]{1,200}?/(?P<secret>(?=[\w-]*\d)[\w=-]{24,})",
        r"api\.telegram\.org/bot(?P<secret>\d+:[\w-]+)",
        r"(?<![\w-])(?P<secret>(?:sk|pk|rk|gsk|xai|pplx|tvly|hf|r8|pcsk|lsv2|ntn|glpat|gh[pousr]|github_pat|xox[a-z]"
        r"|whsec|shpat)[-_](?=[\w-]*[\dA-Z])[\w-]{20,})",
        r"\b(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|SG\.[\w-]{16,}\.[\w-]{16,})",
        r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
    )
)


def is_secret_name(name: str, in_request: bool = False) -> bool:
    """`in_request` is for the name of a header, or of a query's parameter."""
    words = words_of(name)
    if not words:
        return False
    if _SECRET_NAME.search("".join(words)) or words[-1] in _SECRET_WORDS:
        return True
    if in_request:
        return words[-1] in _SECRET_WORDS_IN_REQUESTS and not (words[-1] == "code" and len(words) > 1)
    return words[-1] == "key" and len(words) > 1 and (name.isupper() or "-" in name)


def holds_a_value(text: str) -> bool:
    """False for a blank, and for a text that only says which variable holds the secret."""
    rest = _NAMES_A_VARIABLE.sub("", plain(text)).replace(MARK, "")
    return bool(_SCHEME.sub("", rest).strip(" :"))


def is_like_a_key(text: str) -> bool:
    """Whether a text holds a long run of characters with a digit, as keys do and ordinary values do not."""
    return re.search(_KEY_LIKE, text) is not None


def may_lose_ordinary_text(text: str) -> bool:
    """Whether something is taken for a secret that may be none, such as the value in `?code=SAVE10`."""
    return any(not is_like_a_key(text[start:end]) for start, end in _secret_spans(text))


def without_secrets_in(text: str) -> str:
    """The text with MARK for each secret that can be recognised."""
    pieces = []
    position = 0
    for start, end in _secret_spans(text):
        if start >= position:
            pieces += [text[position:start], MARK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _secret_spans(text: str) -> list[tuple[int, int]]:
    matches = list(_after_secret_names(text))
    for pattern in _BY_PLACE_OR_SHAPE:
        matches += pattern.finditer(text)
    return sorted(match.span("secret") for match in matches if _is_secret(match))


def _after_secret_names(text: str) -> Iterator[re.Match[str]]:
    for name in _NAME.finditer(text):
        if is_secret_name(name["name"], in_request=bool(name["before"])):
            for pattern in _AFTER_A_FLAG if name["before"] == "--" else _AFTER_A_NAME:
                match = pattern.match(text, name.end())
                if match:
                    yield match


def _is_secret(match: re.Match[str]) -> bool:
    """A value without quotes ends at a space, which may cut a variable or MARK in two."""
    is_cut_short = match.string.startswith(("{{", MARK), match.start("secret")) and " " not in match["secret"]
    return holds_a_value(match["secret"]) and not is_cut_short
