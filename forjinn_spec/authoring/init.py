"""A new project's files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from forjinn_spec.authoring.schemas import schema_text
from forjinn_spec.authoring.yaml_text import inline
from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import shown
from forjinn_spec.spec.settings import DEMO, Settings, host_of

_STARTERS = Path(__file__).with_name("starters")
_JOBS = {"github": ".github/workflows/forjinn-spec.yml", "gitlab": ".gitlab-ci.yml"}


def starter(name: str) -> str:
    return (_STARTERS / f"{name}.yaml").read_text("utf-8")


def _files(folder: Path, templates: Sequence[str], host: str, chatflow: str | None, ci: str | None) -> dict[str, str]:
    try:
        host, flow = host_of(host), chatflow and Settings(folder).chatflow(chatflow).id
    except Invalid as error:
        raise refuse(error.message, error.remedy) from None
    settings = "forjinn.yml" if (folder / "forjinn.yml").exists() else "forjinn.yaml"
    files = {settings: starter("settings").replace(f"host: {DEMO}\n", f"host: {inline(host)}\n", 1)}
    for name in templates:
        files[f"specs/{name}.yaml"] = re.sub(
            r"(?m)^chatflow: \S+", f"chatflow: {flow}" if flow else r"\g<0>", starter(name)
        )
    files |= {f"schemas/{name}.schema.json": schema_text(name, Catalog()) for name in ("spec", "settings")}
    return files | ({_JOBS[ci]: starter(f"ci-{ci}")} if ci else {})


def start(
    folder: Path, templates: Sequence[str], host: str = DEMO, chatflow: str | None = None, ci: str | None = None
) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was made. One that is there already is left alone."""
    for name, text in _files(folder, templates, host, chatflow, ci).items():
        path = folder / name
        if name == _JOBS["gitlab"] and path.exists() and "forjinn-spec" not in path.read_text("utf-8", "replace"):
            path = folder / "forjinn-spec.gitlab-ci.yml"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if made := not (path.exists() or path.is_symlink()):
                with path.open("x", encoding="utf-8", newline="\n") as file:
                    file.write(text)
        except OSError as error:
            raise refuse(
                f"this file cannot be made: {error.strerror}", "choose another folder", Span(shown(path))
            ) from None
        yield path, made
