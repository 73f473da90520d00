"""How the spans of a run are nested."""

from collections.abc import Iterator

from forjinn_spec.traces.otel import OtelSpan

_MOST_ANCESTORS = 200  # A damaged file may link its spans in a circle.


class SpanTree:
    """A run's spans in the order in which they started, and how they are nested."""

    def __init__(self, spans: list[OtelSpan]) -> None:
        self.spans = spans
        self._by_id = {span.id: span for span in spans}
        self._parent_ids = {span.parent_id for span in spans}

    def of_kind(self, *kinds: str) -> list[OtelSpan]:
        return [span for span in self.spans if span.kind in kinds]

    def is_root(self, span: OtelSpan) -> bool:
        return not span.parent_id or span.parent_id not in self._by_id

    def is_leaf(self, span: OtelSpan) -> bool:
        return span.id not in self._parent_ids

    def ancestors(self, span: OtelSpan) -> Iterator[OtelSpan]:
        for _ in range(_MOST_ANCESTORS):
            if self.is_root(span):
                return
            span = self._by_id[span.parent_id]
            yield span

    def tools_around(self, span: OtelSpan) -> list[str]:
        """The names of the tool spans that this one is within."""
        return [ancestor.name for ancestor in self.ancestors(span) if ancestor.kind == "TOOL"]
