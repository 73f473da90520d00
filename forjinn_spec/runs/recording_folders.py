"""Where a run's recordings lie. Each environment and each flow that a flag names has a folder of its own."""

from contextlib import suppress
from pathlib import Path

from forjinn_spec.agents.recordings import Recordings, target_folder_name
from forjinn_spec.checks.base import Invalid
from forjinn_spec.runs.project import Project

_TARGETS = "targets"


def recordings_of(project: Project) -> Recordings:
    top = project.recordings_folder
    target = _target(project)
    own = top / _TARGETS / target_folder_name(target) if target else top
    if project.request.record:
        return Recordings(own)
    return Recordings(own, _fallbacks(project, own))


def _fallbacks(project: Project, own: Path) -> list[Path]:
    """The folders that may answer for a run that has no recording of its own. No side answers for another."""
    top = project.recordings_folder
    if project.side and project.side.number > 0:
        return []
    if own != top:
        return [top]  # 0.1.0 kept the recordings of every target there.
    if project.side or (top / "cases").is_dir():
        return []
    # A project that records only one target need not name it to replay it.
    recorded = [cases.parent for cases in top.glob(f"{_TARGETS}/*/cases")]
    return recorded if len(recorded) == 1 else []


def _target(project: Project) -> str:
    """What --env and --chatflow chose, however they spelt it. It is empty without them."""
    settings = project.settings
    parts = [settings.environment] if settings.environment else []
    flow = project.request.chatflow
    if flow:
        with suppress(Invalid):  # Compiling the specs reports it.
            flow = settings.flow_names.flagged(flow).id
        parts.append(f"={flow}")
    if settings.redirects:
        redirected = settings.flow_names.redirected_flows()
        parts += [f"{alias}={redirected[alias].id}" for alias in sorted(redirected)]
    return " ".join(parts)
