"""The JSON Schemas that are published in `schemas/`."""

import json
from typing import Any

from forjinn_spec import codec
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.reports.json_report import Report
from forjinn_spec.spec.schema import DIALECT, SETTINGS, SPEC, published
from forjinn_spec.traces.plain import Trace


def schema_text(name: str, catalog: Catalog) -> str:
    title = f"forjinn-spec {name}"
    if name in ("spec", "settings"):
        schema = published(SPEC if name == "spec" else SETTINGS, title, catalog)
    else:
        definitions: dict[str, Any] = {}
        root = codec.schema_of(Report if name == "report" else Trace, definitions)
        schema = {"$schema": DIALECT, "title": title, **root, "$defs": definitions}
    return json.dumps(schema, indent=1) + "\n"
