"""Joining the JSON reports of a CI matrix into one run."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from glob import glob
from pathlib import Path

from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import shown
from forjinn_spec.reports.console import Listener
from forjinn_spec.reports.json_report import read_report
from forjinn_spec.reports.writing import clear_reports
from forjinn_spec.results import Run
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.recorder import Outcome, RunRecorder, gates_for, new_info
from forjinn_spec.runs.request import Request
from forjinn_spec.runs.selection import read_shard
from forjinn_spec.text import listing

_MUST_AGREE = {"selection_digest": "other cases or flags", "mode": "another mode", "host": "another host"}


def _shards(paths: Sequence[Path]) -> list[Run]:
    runs = [read_report(path) for path in paths]
    for path, run in zip(paths, runs, strict=True):
        span, first = Span(shown(path)), runs[0].info
        if not run.info.shard:
            raise refuse("this is not the report of a shard", "make each with run --shard I/N --json FILE", span)
        others = [words for key, words in _MUST_AGREE.items() if getattr(run.info, key) != getattr(first, key)]
        others += ["another number of shards"] * (read_shard(run.info.shard)[1] != read_shard(first.shard)[1])
        if others:
            raise refuse(
                f"this shard was run with {others[0]} than {shown(paths[0])}", "merge the shards of one run", span
            )
    total, found = read_shard(runs[0].info.shard)[1], Counter(run.info.shard for run in runs)
    if doubled := [shard for shard, times in found.items() if times > 1]:
        raise refuse(f"shard {listing(doubled)} is given twice", "name each shard's report once")
    if missing := [shard for number in range(1, total + 1) if (shard := f"{number}/{total}") not in found]:
        raise refuse(
            f"{'shards' if missing[1:] else 'shard'} {listing(missing)} {'are' if missing[1:] else 'is'} missing",
            "see whether its job finished and kept its report",
        )
    return runs


def merge(shards: Sequence[str], request: Request, listener: Listener) -> Outcome:
    """A shard may be named by a pattern, which not every shell expands."""
    paths = [Path(name) for each in shards for name in ([] if os.path.exists(each) else sorted(glob(each))) or [each]]
    if {path.resolve() for path in paths} & {path.resolve() for path in request.reports.values()}:
        raise refuse(
            "the merged report would replace a shard's", "give it a path that the shards' pattern does not match"
        )
    clear_reports(request.reports, spare=request.baseline)
    runs, project = _shards(paths), Project(request)
    results = sorted((result for run in runs for result in run.results), key=lambda result: result.case.position)
    cases, infos, first = [result.case for result in results], [run.info for run in runs], runs[0].info
    info = replace(
        first,
        id=new_info(project, first.mode).id,
        name=request.name or first.name,
        started=min(info.started for info in infos),
        seconds=max(info.seconds for info in infos),
        calls=sum(info.calls for info in infos),
        public=any(info.public for info in infos),
        graphs=tuple({graph.id: graph for info in infos for graph in info.graphs}.values()),
        shard="",
        exit_code=None,
    )
    recorder = RunRecorder(project, info, cases, gates_for(project, cases, first.mode), listener)
    recorder.add(results)
    return recorder.finish()
