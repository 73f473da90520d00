"""Markdown, with the HTML and LaTeX that models put into it, rendered to plain text."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MAY_HOLD_MARKUP = re.compile(r"[*_`~\[<&\\|#>]|^[ \t]*(?:[-+=]|\d+[.)])", re.M)
# The parser takes quadratic time on some texts, so a very long text or paragraph is given to it in pieces.
_MOST_LINES = 500
_LONGEST_PARAGRAPH = 2000
_MOST_NESTED_BRACKETS = 3  # Enough for a picture inside a link. Each level costs another pass.

_FORMULA = re.compile(
    r"\\\(((?:(?!\\\().){1,300}?)\\\)"
    r"|\\\[(?=[\s\\])((?:(?!\\\[).){1,300}?)\\\]"
    r"|\$\$([^$]{1,300})\$\$"
    r"|(?<![\w\\$])\$(?!\s)((?:\\\$|[^$\n]){1,300}?)(?<![\s\\])\$(?![\w$])",
    re.S,
)
_LATEX_STYLE = re.compile(r"\\(?:text(?:bf|it|rm|tt)?|math(?:bf|it|rm|tt)|boxed|emph|underline)\{([^{}]*)\}")
_LATEX_SEPARATOR = re.compile(r"\{([,.])\}")
_LATEX_SPACE = re.compile(r"\\[,;: ]|~")

_TAG_NAME = re.compile(r"</?([a-zA-Z0-9]+)[\s/>]")
_STYLE_TAGS = "a|abbr|b|big|code|del|em|font|i|ins|kbd|mark|s|small|span|strike|strong|tt|u|wbr"
_LINE_TAGS = "blockquote|br|center|details|div|h[1-6]|hr|li|ol|p|pre|summary|table|tbody|thead|tr|ul"
_CELL_TAGS = "td|th"

# Emphasis that CommonMark leaves as it is, but that was meant: 这是**“重点”**内容, or **Total: **5.
_UNRENDERED_EMPHASIS = re.compile(r"(?<![*\d])(\*{2,3})(?![*\s])([^*\n]{1,300})\1(?!\*)")
_ARITHMETIC_OR_MARK = re.compile(
    r"((?<=\d)\*+(?=\d))|[*`]+|~~+|__+|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])"
)  # Not the _ of order_id.
_STYLE_TAG = re.compile(rf"</?(?:{_STYLE_TAGS}|sub|sup)(?:\s[^<>]*)?>", re.I)
_STRIKE_MARK = re.compile(r"~~|</?(?:del|s|strike)>", re.I)
_GREATER_THAN = re.compile(r"^([ \t]*)>(?=[^\s>*_])", re.M)  # The sign of >100, which starts no quotation.
_HIDDEN_GREATER_THAN = "\ufdd0"  # Unicode reserves this character for a program's own use.
_LINK = re.compile(r"!?\[([^\[\]]*)\](?:\([^()\[\]]*\)|\[[^\[\]]*\])")


def rendered(text: str) -> str:
    """The text that a chat window shows: a link's words, a picture's description, a list's numbers, and all code."""
    if "$" in text or "\\" in text:
        text = _FORMULA.sub(_formula_text, text)
    if not _MAY_HOLD_MARKUP.search(text):
        return text
    text = _GREATER_THAN.sub(rf"\1{_HIDDEN_GREATER_THAN}", text)
    lines = text.split("\n")
    parts: list[str] = []
    for start in range(0, len(lines), _MOST_LINES):
        parts.extend(_block_texts("\n".join(lines[start : start + _MOST_LINES])))
    return "".join(parts).replace(_HIDDEN_GREATER_THAN, ">")


def without_strike_marks(text: str) -> str:
    """The text with nothing struck out, so that `rendered` keeps all its words."""
    return _STRIKE_MARK.sub("", text)


def without_marks(text: str) -> str:
    """The text without anything that could be a mark of emphasis, whether or not Markdown takes it for one."""
    text = _STYLE_TAG.sub("", text).replace("\t", " ")
    text = _LINK.sub(r"\1", text)
    return _ARITHMETIC_OR_MARK.sub(r"\1", text)


def _formula_text(formula: re.Match[str]) -> str:
    text = "".join(formula.groups(""))  # Only one of the groups holds text.
    text = _LATEX_SEPARATOR.sub(r"\1", text)
    text = _LATEX_SPACE.sub(" ", text)
    while _LATEX_STYLE.search(text):
        text = _LATEX_STYLE.sub(r"\1", text)
    return text.strip()


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    # Models indent prose and wrap it in HTML, and still mean the Markdown inside it.
    parser.disable(["code", "html_block"])
    # `_inline_text` parses each paragraph's content itself.
    parser.core.ruler.disable(["inline", "text_join"])
    return parser


@cache
def _inline_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": _MOST_NESTED_BRACKETS}).enable("strikethrough")


def _block_texts(text: str) -> Iterator[str]:
    link_definitions: dict[str, Any] = {}
    in_table = False
    previous_type = ""
    last_line = 0  # Where the text before this token ended.
    for token in _block_parser().parse(text, link_definitions):
        if token.map and token.type in ("inline", "fence", "list_item_open") and not in_table:
            if token.map[0] > last_line:
                yield "\n"
            last_line = token.map[0] if token.type == "list_item_open" else token.map[1]

        if token.type == "inline":
            yield _inline_text(token.content, link_definitions)
            if not in_table:
                yield "\n"
        elif token.type == "fence":
            yield token.content
        elif token.type == "list_item_open" and token.info:
            yield f"{token.info}{token.markup} "
        elif token.type == "tr_open":
            in_table = True
        elif token.type in ("th_open", "td_open") and previous_type != "tr_open":
            yield "\t"
        elif token.type == "tr_close":
            in_table = False
            yield "\n"
        previous_type = token.type


def _inline_text(paragraph: str, link_definitions: dict[str, Any]) -> str:
    if not _MAY_HOLD_MARKUP.search(paragraph):
        return paragraph
    parser = _inline_parser()
    texts = []
    for piece in _pieces(paragraph):
        tokens = parser.inline.parse(piece, parser, link_definitions, [])
        texts.append(_text_of(tokens))
    return "".join(texts)


def _pieces(paragraph: str) -> Iterator[str]:
    """The paragraph in pieces that are short enough to parse, cut after a line, a sentence or a word if possible."""
    start = 0
    while len(paragraph) - start > _LONGEST_PARAGRAPH:
        end = start + _LONGEST_PARAGRAPH
        for separator in ("\n", ". ", " "):
            position = paragraph.rfind(separator, start + _LONGEST_PARAGRAPH // 2, end)
            if position >= 0:
                end = position + len(separator)
                break
        yield paragraph[start:end]
        start = end
    yield paragraph[start:]


def _text_of(tokens: Sequence["Token"]) -> str:
    texts = []
    kept_marks = []  # For each emphasis that is open: its mark if that is arithmetic, and else "".
    tokens = _not_struck_out(tokens)
    for index, token in enumerate(tokens):
        if token.type == "text":
            texts.append(_UNRENDERED_EMPHASIS.sub(r"\2", token.content))
        elif token.type in ("text_special", "code_inline"):
            texts.append(token.content)
        elif token.type in ("softbreak", "hardbreak"):
            texts.append("\n")
        elif token.type == "image":
            texts.append(_text_of(token.children or []))
        elif token.type == "html_inline":
            texts.append(_tag_text(token.content))
        elif token.type in ("em_open", "strong_open"):
            kept_marks.append(token.markup if _is_between_digits(tokens, index) else "")
            texts.append(kept_marks[-1])
        elif token.type in ("em_close", "strong_close"):
            texts.append(kept_marks.pop())
    return "".join(texts)


def _not_struck_out(tokens: Sequence["Token"]) -> list["Token"]:
    """The tokens outside strikethrough, without the empty texts that the parser leaves beside marks."""
    kept = []
    depth = 0
    for token in tokens:
        if token.type == "s_open":
            depth += 1
        elif token.type == "s_close":
            depth -= 1
        elif depth == 0 and (token.content or token.type != "text"):
            kept.append(token)
    return kept


def _is_between_digits(tokens: Sequence["Token"], index: int) -> bool:
    """Whether this mark is a times sign, as in 2*3*4, which must not read as 234."""
    return index > 0 and tokens[index - 1].content[-1:].isdigit() and tokens[index + 1].content[:1].isdigit()


def _tag_text(tag: str) -> str:
    """What stands in the place of an HTML tag. An unknown one, such as <your name>, is text."""
    if tag.startswith("<!--"):
        return ""
    match = _TAG_NAME.match(tag)
    name = match[1].lower() if match else ""
    if re.fullmatch(_STYLE_TAGS, name):
        return ""
    if re.fullmatch(_LINE_TAGS, name):
        return "\n"
    if re.fullmatch(_CELL_TAGS, name):
        return "\t"
    return html.unescape(tag)
