"""From the gate options to a run's gates."""

import os
from collections.abc import Collection
from pathlib import Path

from forjinn_spec.analysis.gates import Baseline, Gates, read_floor
from forjinn_spec.analysis.overlap import judged_cases
from forjinn_spec.analysis.summary import summarise
from forjinn_spec.diagnostics import refuse
from forjinn_spec.results import CaseInfo, Run
from forjinn_spec.runs.request import GateOptions


def gates_for(
    options: GateOptions,
    cases: Collection[CaseInfo] | None,
    mode: str,
    root: Path,
    resumed_id: str | None = None,
    partial: bool = False,
    partly_demo: bool = False,
) -> Gates:
    """The gates of a run of these cases, or of cases yet unknown. The history in `root` holds the baseline.

    A run is `partial` when --changed left cases out.
    """
    if partial and options.fail_under:
        raise refuse("--fail-under needs every case, and --changed left some out", "run the shards without --changed")
    gates = Gates(
        min_pass_rate=options.min_pass_rate,
        max_error_rate=options.max_error_rate,
        floors=tuple(read_floor(text, cases) for text in options.fail_under),
        baseline=_baseline(options, mode, root, resumed_id, partly_demo),
    )
    if cases is None:
        return gates
    return fitted_to(cases, gates, options, mode, root, resumed_id, partly_demo)


def fitted_to(
    cases: Collection[CaseInfo],
    gates: Gates,
    options: GateOptions,
    mode: str,
    root: Path,
    resumed_id: str | None = None,
    partly_demo: bool = False,
) -> Gates:
    """Once the cases are known, a baseline such as "last" passes over the runs that have none of them."""
    if gates.baseline is None:
        return gates

    from forjinn_spec.runs.baselines import GatedRun, baseline_with_cases
    from forjinn_spec.runs.lookup import RUNS_BACK

    word = options.baseline or ""
    if word not in RUNS_BACK:
        return gates
    gated = GatedRun(mode, options.shard, resumed_id, partly_demo)
    run = baseline_with_cases(word, gates.baseline.reference, cases, root, gated)
    return gates._replace(baseline=_as_baseline(run, word, options.tolerance)) if run else gates


def _baseline(
    options: GateOptions, mode: str, root: Path, resumed_id: str | None, partly_demo: bool
) -> Baseline | None:
    name = options.baseline
    if not name:
        if options.tolerance:
            raise refuse("--tolerance does nothing without --baseline", "name a baseline, or use --min-pass-rate")
        return None

    from forjinn_spec.runs.baselines import GatedRun, find_baseline

    run = find_baseline(name, root, GatedRun(mode, options.shard, resumed_id, partly_demo))
    return _as_baseline(run, name, options.tolerance)


def _as_baseline(run: Run, name: str, tolerance: float) -> Baseline:
    from forjinn_spec.runs.lookup import RUNS_BACK, is_file

    return Baseline(
        summary=summarise(run.results),
        name=f"run {run.info.id}" if name in RUNS_BACK else name,
        reference=os.path.abspath(name) if is_file(name) else run.info.id,
        tolerance=tolerance,
        judged=judged_cases(run.results),
    )
