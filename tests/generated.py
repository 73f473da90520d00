"""The committed files that are made from the code. `python tests/generated.py` rewrites them."""

import os
import subprocess
import sys
from pathlib import Path

from forjinn_spec.agents.flowise.node_kinds import NODE_KINDS
from forjinn_spec.authoring.reference import reference_page
from forjinn_spec.authoring.schemas import schema_text
from forjinn_spec.checks.catalog import Catalog

ROOT = Path(__file__).resolve().parents[1]
_KINDS_TABLE = "| Node | Output | Tools | Model calls | Sources | Errors |\n|---|---|---|---|---|---|\n"
_TABLE = "| Theirs | Ours |\n|---|---|\n"


def _evaluators():
    names = sorted(
        (name, kind.check_name) for kind in Catalog().values() for name in kind.known_as if name[0].isupper()
    )
    before = (ROOT / "docs/from-forjinn-eval.md").read_text("utf-8").rpartition(_TABLE)[0]
    return before + _TABLE + "".join(f"| {theirs} | [`{ours}`](checks.md#{ours}) |\n" for theirs, ours in names)


def _node_kinds():
    before, _, rest = (ROOT / "docs/server.md").read_text("utf-8").partition(_KINDS_TABLE)
    after = rest[rest.index("\n## ") :]
    rows = [
        f"| {kind.title} | {kind.output} | {kind.tools} | {kind.model_calls} | {kind.sources} | {kind.errors} |\n"
        for kind in NODE_KINDS.values()
    ]
    return before + _KINDS_TABLE + "".join(rows) + after


def _output(folder):
    """In the working folder, which is the checkout or a copy of its examples."""
    command = [sys.executable, "-m", "forjinn_spec", "run", folder, "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"})
    return f"$ forjinn-spec run {folder}\n{done.stdout}{done.stderr}"


def generated():
    files = {
        f"schemas/{name}.schema.json": schema_text(name, Catalog()) for name in ("spec", "settings", "report", "trace")
    }
    files |= {f"examples/{name}/output.txt": _output(f"examples/{name}") for name in ("failing", "mistakes")}
    files["docs/server.md"] = _node_kinds()
    return files | {"docs/checks.md": reference_page(Catalog()), "docs/from-forjinn-eval.md": _evaluators()}


if __name__ == "__main__":
    os.chdir(ROOT)
    for name, text in generated().items():
        Path(name).write_text(text, "utf-8", newline="\n")
