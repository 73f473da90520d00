"""Sources and attachments: what the answer was made from."""

import re
from dataclasses import dataclass

from forjinn_spec.checks.base import Check, Counting, Example, option, scored, threshold, verdict
from forjinn_spec.checks.matching import find, normal, words_of
from forjinn_spec.checks.subject import Missing, Subject
from forjinn_spec.checks.text import Searching
from forjinn_spec.model import Attachment, Reply, Verdict
from forjinn_spec.text import quote, quoted

_POLICY = ("Refunds are available within 30 days of purchase.",)
_SOURCED, _OTHER = (
    Reply("Yes.", sources=_POLICY),
    Reply("Yes.", sources=("Gift cards never expire.", "We open at nine.")),
)
_NOTE = Reply("On Tuesday.", attachments=(Attachment("note.txt", "The meeting is on Tuesday."),))


class SourcesContain(Searching):
    """The passages that the agent retrieved contain this text, or all of these texts."""

    example = Example("sources_contain: 30 days", _SOURCED, _OTHER)

    def evaluate(self, subject: Subject) -> Verdict:
        searched = any(reply.sources is not None for reply in subject.replies)
        passages = [text for reply in subject.replies for text in reply.sources or ()] if searched else subject.sources
        return self.all_in("the sources", *passages)


class SourceCount(Counting):
    """The agent retrieved this many passages. A Retriever node's whole output is one."""

    example = Example("source_count: 1", _SOURCED, _OTHER)

    def evaluate(self, subject: Subject) -> Verdict:
        searched = any(reply.sources is not None for reply in subject.replies)
        number = sum(len(reply.sources or ()) for reply in subject.replies) if searched else len(subject.sources)
        return self.counted(number, "the agent to retrieve", "source")


@dataclass(frozen=True, kw_only=True)
class QuotesSources(Check):
    """What the answer puts in quotation marks, five words or more, really stands in the sources."""

    at_least: float = threshold(1)
    known_as = ("QuotedSpansAlignment",)
    example = Example(
        "quotes_sources",
        Reply('It says "refunds are available within 30 days".', sources=_POLICY),
        Reply('It says "refunds are available within 90 days".', sources=_POLICY),
    )

    def evaluate(self, subject: Subject) -> Verdict:
        marked = re.findall(r'"([^"]+)"|«([^»]+)»|「([^」]+)」|(?<!\w)\'(.{1,500}?)\'(?!\w)', normal(subject.answer))
        spans = [text for groups in marked if len(words_of(text := "".join(groups).strip(" .,;:!?"))) >= 5]
        sources = [normal(source) for source in subject.sources]
        if not spans:
            raise Missing("the answer quotes nothing of five words or more", "ask for a quotation, or use `faithful`")
        invented = [span for span in spans if all(find(span, source) < 0 for source in sources)]
        detail = f"no source says {quote(invented[0])}" if invented else ""
        return scored(1 - len(invented) / len(spans), self.at_least, "the answer's quotations", detail)


def _attachments(subject: Subject) -> list[Attachment]:
    found = [file for turn in (*subject.earlier, *subject.turns) for file in turn.reply.attachments]
    if not found:
        raise Missing("no file was attached", "add `attach:` beside the prompt")
    return found


class AttachmentContains(Searching):
    """The server read this text from an attached document."""

    known_as = ("AttachmentParsed",)
    example = Example(
        "attachment_contains: Tuesday", _NOTE, Reply("?", attachments=(Attachment("note.txt", "Monday"),))
    )

    def evaluate(self, subject: Subject) -> Verdict:
        texts = [file.content for file in _attachments(subject) if file.content is not None]
        if not texts:
            raise Missing("the server reads no text from an image", "check the answer instead")
        return self.all_in("the attachment", *texts)


@dataclass(frozen=True, kw_only=True)
class AttachmentUploaded(Check):
    """The server took the attached files, and found text in each document."""

    name: str | None = option("One file's name. Without it, all attached files.", None)
    example = Example("attachment_uploaded", _NOTE, Reply("?", attachments=(Attachment("scan.pdf", ""),)))

    def evaluate(self, subject: Subject) -> Verdict:
        attached = _attachments(subject)
        files = [file for file in attached if self.name in (None, file.name)]
        empty = [file.name for file in files if file.content is not None and not file.content.strip()]
        found = f"it found no text in {quoted(empty)}" if empty else f"it took {quoted(f.name for f in attached)}"
        expected = f"the server to read {quote(self.name) if self.name else 'the attached files'}"
        return verdict(bool(files) and not empty, expected, found, "a scanned page holds no text" * bool(empty))
