"""A test runner for AI agents. The public names are listed in `api`, and imported when first used."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from forjinn_spec.version import __version__ as __version__

if TYPE_CHECKING:
    from forjinn_spec.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # The pytest plugin is imported by every pytest run, and must cost nothing there.
    if _may_be_public(name):
        api = import_module("forjinn_spec.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'forjinn_spec' has no attribute {name!r}")


def _may_be_public(name: str) -> bool:
    """Python and pytest also ask a package for special names, and for its modules."""
    if name == "__all__":
        return True
    return not name.startswith(("_", "pytest")) and find_spec(f"{__name__}.{name}") is None
