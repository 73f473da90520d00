"""The JSON Schemas that are published in `schemas/`."""

import json
from typing import Any

from forjinn_spec import codec
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.reports.json_report import Report
from forjinn_spec.spec.schema import DIALECT, SETTINGS, SPEC, published
from forjinn_spec.traces.plain import Trace


def schema_text(name: str, catalog: Catalog) -> str:
    """The schema of a `spec`, the `settings`, a `report` or a `trace`, as JSON."""
    title = f"forjinn-spec {name}"
    if name == "spec":
        schema = published(SPEC, title, catalog)
    elif name == "settings":
        schema = published(SETTINGS, title, catalog)
    elif name == "report":
        schema = _schema_of_dataclass(Report, title)
    else:
        schema = _schema_of_dataclass(Trace, title)
    return json.dumps(schema, indent=1) + "\n"


def _schema_of_dataclass(kind: type, title: str) -> dict[str, Any]:
    definitions: dict[str, Any] = {}
    root = codec.schema_of(kind, definitions)
    return {"$schema": DIALECT, "title": title, **root, "$defs": definitions}
