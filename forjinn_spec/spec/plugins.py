"""Loading custom checks: from the files that forjinn.yaml names, and from installed packages."""

import importlib.util
import sys
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from forjinn_spec.checks.base import Check
from forjinn_spec.checks.catalog import Catalog, checks_in
from forjinn_spec.checks.options import value_schema
from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.spec.settings import Settings

ENTRY_POINT_GROUP = "forjinn_spec.checks"


def load_catalog(settings: Settings) -> Catalog:
    found: list[type[Check]] = []
    sources: list[tuple[str, Span | None, object]] = [(path.name, span, path) for path, span in settings.plugins]
    sources += [(entry.value, None, entry) for entry in entry_points(group=ENTRY_POINT_GROUP)]
    for name, span, source in sources:
        try:
            loaded = _import(source) if isinstance(source, Path) else source.load()  # type: ignore[attr-defined]
            kinds = checks_in(loaded) if isinstance(loaded, ModuleType) else [loaded]
            for kind in kinds:
                _verify(kind, Catalog(found))
                found.append(kind)
        except (Exception, SystemExit) as error:
            raise refuse(
                f"the plugin {name} cannot be loaded: {type(error).__name__}: {error}", "correct it, or remove it", span
            ) from None
        if not kinds:
            raise refuse(
                f"the plugin {name} holds no check", "define a dataclass that extends forjinn_spec.Check", span
            )
    return Catalog(found)


def _import(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"forjinn_spec_plugin_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python file")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _verify(kind: type[Check], taken: Catalog) -> None:
    if kind.check_name in taken:
        raise ValueError(f'there is already a check called "{kind.check_name}"')
    if kind.evaluate is Check.evaluate:
        raise TypeError(f"{kind.__name__} has no evaluate method")
    if getattr(kind, "__annotations__", None) and "__dataclass_fields__" not in vars(kind):
        raise TypeError(f"{kind.__name__} has options, so it needs @dataclass(frozen=True)")
    value_schema(kind)
